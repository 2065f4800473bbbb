! Regions in Fortran, under OpenMP.
!
!     gfortran -O2 -g -fopenmp pi.f90 -o pi $(pkg-config --cflags --libs prof-sample-fortran)
program pi
    use prof_sample
    implicit none
    integer, parameter :: blocks = 16, points = 100000
    type(prof_profile) :: profile
    type(prof_times) :: times
    double precision :: total, x
    integer :: block, i

    profile = prof_profile_create()
    call prof_profile_start(profile)
    call prof_metadata_set("points", blocks*points)

    total = 0
    !$omp parallel private(x, i) reduction(+:total)
    call prof_loop_begin("blocks")
    !$omp do
    do block = 0, blocks - 1
        call prof_iteration_begin("blocks", block)
        call prof_begin("integrate")
        do i = 1, points
            x = (block*points + i - 0.5d0)/(blocks*points)
            total = total + 4/(1 + x*x)
        end do
        call prof_end("integrate")
        call prof_iteration_end("blocks")
    end do
    !$omp end do
    call prof_loop_end("blocks")
    !$omp end parallel

    times = prof_profile_query(profile, kind="region")
    print '(a, f10.8, a, i0, a)', "pi is ", total/(blocks*points), ", from ", &
        prof_times_visits(times, "integrate"), " blocks"
    call prof_times_free(times)
    call prof_profile_print(profile)
    call prof_profile_destroy(profile)
end program
