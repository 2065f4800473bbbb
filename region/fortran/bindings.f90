! The C functions that the module prof_sample calls. Programs do not use this one.
module prof_sample_bindings
    use, intrinsic :: iso_c_binding
    implicit none

    abstract interface
        subroutine action() bind(c)
        end subroutine
        subroutine takes_text(text) bind(c)
            import
            character(kind=c_char), intent(in) :: text(*)
        end subroutine
        subroutine takes_texts(first, second) bind(c)
            import
            character(kind=c_char), intent(in) :: first(*), second(*)
        end subroutine
        subroutine takes_text_and_int(text, number) bind(c)
            import
            character(kind=c_char), intent(in) :: text(*)
            integer(c_int64_t), value :: number
        end subroutine
        subroutine frees(handle) bind(c)
            import
            type(c_ptr), value :: handle
        end subroutine
        type(c_ptr) function gives_pointer() bind(c)
            import
        end function
        integer(c_int) function controls(handle) bind(c)
            import
            type(c_ptr), value :: handle
        end function
        integer(c_int64_t) function counts(handle) bind(c)
            import
            type(c_ptr), value :: handle
        end function
        integer(c_int64_t) function counts_by_text(handle, text) bind(c)
            import
            type(c_ptr), value :: handle
            character(kind=c_char), intent(in) :: text(*)
        end function
        real(c_double) function measures(handle) bind(c)
            import
            type(c_ptr), value :: handle
        end function
        real(c_double) function measures_by_text(handle, text) bind(c)
            import
            type(c_ptr), value :: handle
            character(kind=c_char), intent(in) :: text(*)
        end function
    end interface

    procedure(action), bind(c, name="prof_pause") :: prof_pause
    procedure(action), bind(c, name="prof_resume") :: prof_resume
    procedure(takes_text), bind(c, name="prof_begin") :: c_begin
    procedure(takes_text), bind(c, name="prof_end") :: c_end
    procedure(takes_text), bind(c, name="prof_attribute_end") :: c_attribute_end
    procedure(takes_texts), bind(c, name="prof_begin_kind") :: c_begin_kind
    procedure(takes_texts), bind(c, name="prof_attribute_begin_string") :: c_attribute_begin_string
    procedure(takes_texts), bind(c, name="prof_metadata_set_string") :: c_metadata_set_string
    procedure(takes_text_and_int), bind(c, name="prof_attribute_begin_int") :: c_attribute_begin_int
    procedure(takes_text_and_int), bind(c, name="prof_metadata_set_int") :: c_metadata_set_int
    procedure(frees), bind(c, name="prof_profile_destroy") :: c_profile_destroy
    procedure(frees), bind(c, name="prof_times_free") :: c_times_free
    procedure(frees), bind(c, name="prof_channel_destroy") :: c_channel_destroy
    procedure(gives_pointer), bind(c, name="prof_error") :: c_error
    procedure(gives_pointer), bind(c, name="prof_profile_create") :: c_profile_create
    procedure(controls), bind(c, name="prof_profile_start") :: c_profile_start
    procedure(controls), bind(c, name="prof_profile_stop") :: c_profile_stop
    procedure(controls), bind(c, name="prof_profile_clear") :: c_profile_clear
    procedure(controls), bind(c, name="prof_channel_start") :: c_channel_start
    procedure(controls), bind(c, name="prof_channel_stop") :: c_channel_stop
    procedure(counts), bind(c, name="prof_times_count") :: c_times_count
    procedure(counts), bind(c, name="prof_channel_dropped") :: c_channel_dropped
    procedure(counts_by_text), bind(c, name="prof_times_visits") :: c_times_visits
    procedure(counts_by_text), bind(c, name="prof_channel_write") :: c_channel_write
    procedure(measures), bind(c, name="prof_times_selected") :: c_times_selected
    procedure(measures), bind(c, name="prof_times_profiled") :: c_times_profiled
    procedure(measures_by_text), bind(c, name="prof_times_inclusive") :: c_times_inclusive
    procedure(measures_by_text), bind(c, name="prof_times_exclusive") :: c_times_exclusive
    procedure(counts), bind(c, name="strlen") :: strlen
    procedure(controls), bind(c, name="fclose") :: fclose
    procedure(frees), bind(c, name="free") :: free

    interface
        integer(c_int) function c_is_tracking() bind(c, name="prof_is_tracking")
            import
        end function
        integer(c_int64_t) function prof_mistake_count() bind(c, name="prof_mistake_count")
            import
        end function
        type(c_ptr) function c_profile_query(profile, kind) bind(c, name="prof_profile_query")
            import
            type(c_ptr), value :: profile, kind
        end function
        integer(c_int) function c_profile_print(profile, kind, file) &
            bind(c, name="prof_profile_print")
            import
            type(c_ptr), value :: profile, kind, file
        end function
        type(c_ptr) function c_times_name(times, place) bind(c, name="prof_times_name")
            import
            type(c_ptr), value :: times
            integer(c_size_t), value :: place
        end function
        type(c_ptr) function c_channel_create(mode) bind(c, name="prof_channel_create")
            import
            integer(c_int), value :: mode
        end function
        integer(c_int) function c_channel_set_limit(channel, bytes) &
            bind(c, name="prof_channel_set_limit")
            import
            type(c_ptr), value :: channel
            integer(c_size_t), value :: bytes
        end function
        type(c_ptr) function open_memstream(text, length) bind(c, name="open_memstream")
            import
            type(c_ptr), value :: text, length
        end function
    end interface

end module
