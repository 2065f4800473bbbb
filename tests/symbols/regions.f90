! The test knows this file's line numbers.
module field
contains
  subroutine relax(cells)
    real :: cells(100)
    !$omp parallel
    cells(1) = cells(2) * 2
    !$omp end parallel
  end subroutine
end module

program heat
  use field
  real :: cells(100)
  !$omp parallel
  cells(2) = 1
  !$omp end parallel
  call relax(cells)
end program
