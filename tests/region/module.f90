! The parts of the Fortran module that the example leaves out, for installed.sh.
program module_test
    use, intrinsic :: iso_c_binding
    use prof_sample
    implicit none
    character(20) :: padded = "solve"
    type(prof_profile) :: profile
    type(prof_channel) :: channel
    type(prof_times) :: times
    integer :: stat

    if (prof_is_tracking()) error stop "tracking too soon"
    profile = prof_profile_create()
    if (.not. prof_is_tracking()) error stop "not tracking"
    channel = prof_channel_create(PROF_TRACE)
    call prof_channel_set_limit(channel, 5000000000_c_int64_t)
    call prof_channel_set_limit(channel, 1000000)
    call prof_profile_start(profile)
    call prof_begin("cleared")
    call prof_end("cleared")
    call prof_profile_clear(profile)
    call prof_channel_start(channel)
    call prof_metadata_set("mesh ", "fine ")
    call prof_pause()
    call prof_resume()

    call prof_phase_begin(padded)
    call prof_function_begin("step")
    call prof_attribute_begin("method", "cg  ")
    call prof_attribute_begin("small", -1)
    call prof_attribute_begin("big", 5000000000_c_int64_t)
    call prof_attribute_end("method")
    call prof_attribute_end("small")
    call prof_attribute_end("big")
    call prof_function_end("step")
    call prof_phase_end("solve")
    call prof_channel_stop(channel)
    call prof_profile_stop(profile)

    times = prof_profile_query(profile)
    if (prof_times_count(times) /= 2 .or. prof_times_name(times, 2) /= "step") error stop "names"
    if (prof_times_exclusive(times, padded) >= prof_times_inclusive(times, padded)) error stop "times"
    if (prof_times_selected(times) /= prof_times_inclusive(times, padded)) error stop "selected"
    if (prof_times_selected(times) > prof_times_profiled(times)) error stop "profiled"
    call prof_times_free(times)
    times = prof_profile_query(profile, "nonsense", stat)
    if (stat == 0 .or. index(prof_error(), "nonsense") == 0) error stop "unknown kind"

    call prof_channel_write(channel, "module.prof ", stat)
    if (stat /= 0 .or. prof_channel_dropped(channel) /= 0) error stop "write"
    if (prof_mistake_count() /= 0) error stop "mistakes"
    call prof_channel_destroy(channel)
    call prof_profile_destroy(profile)
end program
