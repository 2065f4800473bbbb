! The region library for Fortran. See prof-sample(3). Trailing blanks are not part of a name.
module prof_sample
    use, intrinsic :: iso_c_binding
    use, intrinsic :: iso_fortran_env, only: error_unit, output_unit
    use prof_sample_bindings
    implicit none
    private

    public :: prof_begin, prof_end, prof_function_begin, prof_function_end
    public :: prof_phase_begin, prof_phase_end, prof_loop_begin, prof_loop_end
    public :: prof_iteration_begin, prof_iteration_end, prof_attribute_begin, prof_attribute_end
    public :: prof_metadata_set, prof_pause, prof_resume, prof_mistake_count, prof_error
    public :: prof_is_tracking
    public :: prof_profile_create, prof_profile_destroy, prof_profile_start, prof_profile_stop
    public :: prof_profile_clear, prof_profile_query, prof_profile_print
    public :: prof_times_free, prof_times_count, prof_times_name, prof_times_visits
    public :: prof_times_inclusive, prof_times_exclusive, prof_times_selected, prof_times_profiled
    public :: prof_channel_create, prof_channel_destroy, prof_channel_start, prof_channel_stop
    public :: prof_channel_set_limit, prof_channel_dropped, prof_channel_write

    integer, parameter, public :: PROF_AGGREGATE = 1, PROF_TRACE = 2

    type, public :: prof_profile
        type(c_ptr), private :: handle = c_null_ptr
    end type
    type, public :: prof_times
        type(c_ptr), private :: handle = c_null_ptr
    end type
    type, public :: prof_channel
        type(c_ptr), private :: handle = c_null_ptr
    end type

    ! Room for one byte more than the library keeps, so that it can report a longer name.
    integer, parameter :: text_size = 4097

    interface prof_function_end
        module procedure prof_end
    end interface
    interface prof_phase_end
        module procedure prof_end
    end interface
    interface prof_loop_end
        module procedure prof_end
    end interface
    interface prof_attribute_begin
        module procedure attribute_begin_int32, attribute_begin_int64, attribute_begin_string
    end interface
    interface prof_iteration_begin
        module procedure attribute_begin_int32, attribute_begin_int64
    end interface
    interface prof_iteration_end
        module procedure prof_attribute_end
    end interface
    interface prof_metadata_set
        module procedure metadata_set_int32, metadata_set_int64, metadata_set_string
    end interface
    interface prof_channel_set_limit
        module procedure set_limit_int32, set_limit_int64
    end interface

contains

    ! Procedures are recursive so that their buffers are on the stack, and safe under threads.

    recursive subroutine to_c(text, copy)
        character(*), intent(in) :: text
        character(text_size), intent(out) :: copy
        integer :: length
        length = min(len_trim(text), text_size - 1)
        copy(:length) = text(:length)
        copy(length + 1:length + 1) = c_null_char
    end subroutine

    recursive function from_c(pointer) result(text)
        type(c_ptr), intent(in) :: pointer
        character(:), allocatable :: text
        character(kind=c_char), pointer :: characters(:)
        if (.not. c_associated(pointer)) then
            text = ""
            return
        end if
        call c_f_pointer(pointer, characters, [strlen(pointer)])
        allocate (character(size(characters)) :: text)
        text = transfer(characters, text)
    end function

    ! Without `stat`, a failure is reported and the program goes on.
    recursive subroutine conclude(succeeded, stat)
        logical, intent(in) :: succeeded
        integer, intent(out), optional :: stat
        if (present(stat)) then
            stat = merge(0, -1, succeeded)
        else if (.not. succeeded) then
            write (error_unit, '(2a)') "prof-sample: ", prof_error()
        end if
    end subroutine

    recursive function prof_error() result(message)
        character(:), allocatable :: message
        message = from_c(c_error())
    end function

    recursive logical function prof_is_tracking()
        prof_is_tracking = c_is_tracking() /= 0
    end function

    recursive subroutine prof_begin(name, kind)
        character(*), intent(in) :: name
        character(*), intent(in), optional :: kind
        character(text_size) :: c_name, c_kind
        if (c_is_tracking() == 0) return
        call to_c(name, c_name)
        if (present(kind)) then
            call to_c(kind, c_kind)
            call c_begin_kind(c_kind, c_name)
        else
            call c_begin(c_name)
        end if
    end subroutine

    recursive subroutine prof_end(name)
        character(*), intent(in) :: name
        character(text_size) :: c_name
        if (c_is_tracking() == 0) return
        call to_c(name, c_name)
        call c_end(c_name)
    end subroutine

    recursive subroutine prof_function_begin(name)
        character(*), intent(in) :: name
        call prof_begin(name, "function")
    end subroutine

    recursive subroutine prof_phase_begin(name)
        character(*), intent(in) :: name
        call prof_begin(name, "phase")
    end subroutine

    recursive subroutine prof_loop_begin(name)
        character(*), intent(in) :: name
        call prof_begin(name, "loop")
    end subroutine

    recursive subroutine attribute_begin_int32(key, value)
        character(*), intent(in) :: key
        integer(c_int32_t), intent(in) :: value
        call attribute_begin_int64(key, int(value, c_int64_t))
    end subroutine

    recursive subroutine attribute_begin_int64(key, value)
        character(*), intent(in) :: key
        integer(c_int64_t), intent(in) :: value
        character(text_size) :: c_key
        if (c_is_tracking() == 0) return
        call to_c(key, c_key)
        call c_attribute_begin_int(c_key, value)
    end subroutine

    recursive subroutine attribute_begin_string(key, value)
        character(*), intent(in) :: key, value
        character(text_size) :: c_key, c_value
        if (c_is_tracking() == 0) return
        call to_c(key, c_key)
        call to_c(value, c_value)
        call c_attribute_begin_string(c_key, c_value)
    end subroutine

    recursive subroutine prof_attribute_end(key)
        character(*), intent(in) :: key
        character(text_size) :: c_key
        if (c_is_tracking() == 0) return
        call to_c(key, c_key)
        call c_attribute_end(c_key)
    end subroutine

    recursive subroutine metadata_set_int32(key, value)
        character(*), intent(in) :: key
        integer(c_int32_t), intent(in) :: value
        call metadata_set_int64(key, int(value, c_int64_t))
    end subroutine

    recursive subroutine metadata_set_int64(key, value)
        character(*), intent(in) :: key
        integer(c_int64_t), intent(in) :: value
        call c_metadata_set_int(trim(key)//c_null_char, value)
    end subroutine

    recursive subroutine metadata_set_string(key, value)
        character(*), intent(in) :: key, value
        call c_metadata_set_string(trim(key)//c_null_char, trim(value)//c_null_char)
    end subroutine

    recursive type(prof_profile) function prof_profile_create() result(profile)
        profile%handle = c_profile_create()
    end function

    recursive subroutine prof_profile_start(profile, stat)
        type(prof_profile), intent(in) :: profile
        integer, intent(out), optional :: stat
        call conclude(c_profile_start(profile%handle) == 0, stat)
    end subroutine

    recursive subroutine prof_profile_stop(profile, stat)
        type(prof_profile), intent(in) :: profile
        integer, intent(out), optional :: stat
        call conclude(c_profile_stop(profile%handle) == 0, stat)
    end subroutine

    recursive subroutine prof_profile_clear(profile, stat)
        type(prof_profile), intent(in) :: profile
        integer, intent(out), optional :: stat
        call conclude(c_profile_clear(profile%handle) == 0, stat)
    end subroutine

    recursive subroutine prof_channel_start(channel, stat)
        type(prof_channel), intent(in) :: channel
        integer, intent(out), optional :: stat
        call conclude(c_channel_start(channel%handle) == 0, stat)
    end subroutine

    recursive subroutine prof_channel_stop(channel, stat)
        type(prof_channel), intent(in) :: channel
        integer, intent(out), optional :: stat
        call conclude(c_channel_stop(channel%handle) == 0, stat)
    end subroutine

    recursive subroutine prof_profile_destroy(profile)
        type(prof_profile), intent(inout) :: profile
        call c_profile_destroy(profile%handle)
        profile%handle = c_null_ptr
    end subroutine

    recursive subroutine prof_channel_destroy(channel)
        type(prof_channel), intent(inout) :: channel
        call c_channel_destroy(channel%handle)
        channel%handle = c_null_ptr
    end subroutine

    recursive subroutine prof_times_free(times)
        type(prof_times), intent(inout) :: times
        call c_times_free(times%handle)
        times%handle = c_null_ptr
    end subroutine

    recursive type(prof_times) function prof_profile_query(profile, kind, stat) result(times)
        type(prof_profile), intent(in) :: profile
        character(*), intent(in), optional :: kind
        integer, intent(out), optional :: stat
        character(text_size), target :: c_kind
        if (present(kind)) call to_c(kind, c_kind)
        times%handle = c_profile_query(profile%handle, &
                                       merge(c_loc(c_kind), c_null_ptr, present(kind)))
        call conclude(c_associated(times%handle), stat)
    end function

    ! Goes through a Fortran unit, so that it keeps its place among the program's other output.
    recursive subroutine prof_profile_print(profile, kind, unit, stat)
        type(prof_profile), intent(in) :: profile
        character(*), intent(in), optional :: kind
        integer, intent(in), optional :: unit
        integer, intent(out), optional :: stat
        character(text_size), target :: c_kind
        type(c_ptr), target :: text
        integer(c_size_t), target :: length
        type(c_ptr) :: file
        character(:), allocatable :: lines
        integer :: status, to
        if (present(kind)) call to_c(kind, c_kind)
        to = output_unit
        if (present(unit)) to = unit
        text = c_null_ptr
        file = open_memstream(c_loc(text), c_loc(length))
        status = c_profile_print(profile%handle, merge(c_loc(c_kind), c_null_ptr, present(kind)), &
                                 file)
        if (c_associated(file)) status = min(status, fclose(file))
        lines = from_c(text)
        call free(text)
        if (status == 0) write (to, '(a)') lines(:len(lines) - 1)
        call conclude(status == 0, stat)
    end subroutine

    recursive integer function prof_times_count(times)
        type(prof_times), intent(in) :: times
        prof_times_count = int(c_times_count(times%handle))
    end function

    ! Counts from 1.
    recursive function prof_times_name(times, place) result(name)
        type(prof_times), intent(in) :: times
        integer, intent(in) :: place
        character(:), allocatable :: name
        name = from_c(c_times_name(times%handle, int(place - 1, c_size_t)))
    end function

    recursive integer(c_int64_t) function prof_times_visits(times, name)
        type(prof_times), intent(in) :: times
        character(*), intent(in) :: name
        prof_times_visits = c_times_visits(times%handle, trim(name)//c_null_char)
    end function

    recursive real(c_double) function prof_times_inclusive(times, name)
        type(prof_times), intent(in) :: times
        character(*), intent(in) :: name
        prof_times_inclusive = c_times_inclusive(times%handle, trim(name)//c_null_char)
    end function

    recursive real(c_double) function prof_times_exclusive(times, name)
        type(prof_times), intent(in) :: times
        character(*), intent(in) :: name
        prof_times_exclusive = c_times_exclusive(times%handle, trim(name)//c_null_char)
    end function

    recursive real(c_double) function prof_times_selected(times)
        type(prof_times), intent(in) :: times
        prof_times_selected = c_times_selected(times%handle)
    end function

    recursive real(c_double) function prof_times_profiled(times)
        type(prof_times), intent(in) :: times
        prof_times_profiled = c_times_profiled(times%handle)
    end function

    recursive type(prof_channel) function prof_channel_create(mode) result(channel)
        integer, intent(in) :: mode
        channel%handle = c_channel_create(int(mode, c_int))
    end function

    recursive subroutine set_limit_int32(channel, bytes, stat)
        type(prof_channel), intent(in) :: channel
        integer(c_int32_t), intent(in) :: bytes
        integer, intent(out), optional :: stat
        call set_limit_int64(channel, int(bytes, c_int64_t), stat)
    end subroutine

    recursive subroutine set_limit_int64(channel, bytes, stat)
        type(prof_channel), intent(in) :: channel
        integer(c_int64_t), intent(in) :: bytes
        integer, intent(out), optional :: stat
        ! C would take a negative limit for a huge one.
        integer(c_size_t) :: limit
        limit = max(bytes, 0_c_int64_t)
        call conclude(c_channel_set_limit(channel%handle, limit) == 0, stat)
    end subroutine

    recursive integer(c_int64_t) function prof_channel_dropped(channel)
        type(prof_channel), intent(in) :: channel
        prof_channel_dropped = c_channel_dropped(channel%handle)
    end function

    recursive subroutine prof_channel_write(channel, path, stat)
        type(prof_channel), intent(in) :: channel
        character(*), intent(in) :: path
        integer, intent(out), optional :: stat
        call conclude(c_channel_write(channel%handle, trim(path)//c_null_char) >= 0, stat)
    end subroutine

end module
