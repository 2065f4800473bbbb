! As phases.c, with one loop.
module kernels
  use iso_c_binding
  interface
    subroutine work(us) bind(c)
      import c_long
      integer(c_long), value :: us
    end subroutine
  end interface
  integer, volatile :: calls = 0
contains
  subroutine loop(us)
    integer(c_long) :: us
    integer :: i
    !$omp parallel do num_threads(2)
    do i = 1, 4
      call work(us)
    end do
  end subroutine

  subroutine heavy
    call loop(30000_c_long)
    calls = calls + 1
  end subroutine

  subroutine light
    call loop(10000_c_long)
    calls = calls + 1
  end subroutine
end module

program phases
  use kernels
  integer :: round
  do round = 1, 3
    call heavy
    call light
  end do
end program
