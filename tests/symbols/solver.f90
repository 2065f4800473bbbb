module physics
contains
    subroutine relax(x, n)
        real(8) :: x
        integer :: n, i
        do i = 1, n
            x = damp(x) + i
        end do
    contains
        real(8) function damp(y)
            real(8) :: y
            damp = y / 3
        end function
    end subroutine
end module

subroutine finish(x)
    real(8) :: x
    print *, x
end subroutine

program solver
    use physics
    real(8) :: x = 1
    call relax(x, 1000 * command_argument_count())
    call finish(x)
end program
