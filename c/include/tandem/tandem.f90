! The functions of tandem.h, which says what they do. Compile this file with your program.
! Handles are of type(c_ptr), and texts end with c_null_char.
module tandem
    use, intrinsic :: iso_c_binding
    implicit none

    enum, bind(c)
        enumerator :: tandem_ok = 0, tandem_usage_error, tandem_out_of_memory, tandem_cancelled, tandem_failed
        enumerator :: tandem_int8 = 0, tandem_int16, tandem_int32, tandem_int64
        enumerator :: tandem_uint8, tandem_uint16, tandem_uint32, tandem_uint64, tandem_float, tandem_double
        enumerator :: tandem_reads = 0, tandem_writes, tandem_overwrites, tandem_updates
        enumerator :: tandem_sum, tandem_minimum, tandem_maximum
        enumerator :: tandem_whole = 0, tandem_each, tandem_rows
    end enum

    type, bind(c) :: tandem_argument
        integer(c_int64_t), private :: hidden(10) = 0
    end type

    abstract interface
        integer(c_int) function tandem_chunk_function(first, last, arrays, context) bind(c)
            import
            integer(c_int64_t), intent(in) :: first(3), last(3)
            type(c_ptr), intent(in) :: arrays(*)
            type(c_ptr), value :: context
        end function

        integer(c_int) function tandem_host_function(arrays, context) bind(c)
            import
            type(c_ptr), intent(in) :: arrays(*)
            type(c_ptr), value :: context
        end function
    end interface

    interface
        integer(c_int) function tandem_runtime_create(devices, runtime) bind(c)
            import
            character(kind=c_char), intent(in) :: devices(*)
            type(c_ptr), intent(out) :: runtime
        end function

        integer(c_int) function tandem_runtime_destroy(runtime) bind(c)
            import
            type(c_ptr), value :: runtime
        end function

        integer(c_int) function tandem_queue_create(runtime, queue) bind(c)
            import
            type(c_ptr), value :: runtime
            type(c_ptr), intent(out) :: queue
        end function

        integer(c_int) function tandem_queue_wait(queue) bind(c)
            import
            type(c_ptr), value :: queue
        end function

        subroutine tandem_queue_destroy(queue) bind(c)
            import
            type(c_ptr), value :: queue
        end subroutine

        integer(c_int) function tandem_buffer_create(runtime, type, dimensions, extents, buffer) bind(c)
            import
            type(c_ptr), value :: runtime
            integer(c_int), value :: type, dimensions
            integer(c_int64_t), intent(in) :: extents(*)
            type(c_ptr), intent(out) :: buffer
        end function

        integer(c_int) function tandem_buffer_wrap(runtime, type, dimensions, extents, memory, buffer) bind(c)
            import
            type(c_ptr), value :: runtime, memory
            integer(c_int), value :: type, dimensions
            integer(c_int64_t), intent(in) :: extents(*)
            type(c_ptr), intent(out) :: buffer
        end function

        subroutine tandem_buffer_destroy(buffer) bind(c)
            import
            type(c_ptr), value :: buffer
        end subroutine

        integer(c_int) function tandem_buffer_map(buffer, mode, mapping, elements) bind(c)
            import
            type(c_ptr), value :: buffer
            integer(c_int), value :: mode
            type(c_ptr), intent(out) :: mapping, elements
        end function

        subroutine tandem_mapping_destroy(mapping) bind(c)
            import
            type(c_ptr), value :: mapping
        end subroutine

        type(tandem_argument) function tandem_access(mode, buffer, footprint) bind(c)
            import
            integer(c_int), value :: mode, footprint
            type(c_ptr), value :: buffer
        end function

        type(tandem_argument) function tandem_halo(buffer, width) bind(c)
            import
            type(c_ptr), value :: buffer
            integer(c_int64_t), value :: width
        end function

        type(tandem_argument) function tandem_box(mode, buffer, first, last) bind(c)
            import
            integer(c_int), value :: mode
            type(c_ptr), value :: buffer
            integer(c_int64_t), intent(in) :: first(*), last(*)
        end function

        type(tandem_argument) function tandem_integer(number) bind(c)
            import
            integer(c_int64_t), value :: number
        end function

        type(tandem_argument) function tandem_real(number) bind(c)
            import
            real(c_double), value :: number
        end function

        type(tandem_argument) function tandem_after(event) bind(c)
            import
            type(c_ptr), value :: event
        end function

        integer(c_int) function tandem_kernel_from_source(name, source, kernel) bind(c)
            import
            character(kind=c_char), intent(in) :: name(*), source(*)
            type(c_ptr), intent(out) :: kernel
        end function

        integer(c_int) function tandem_kernel_from_function(name, body, context, kernel) bind(c)
            import
            character(kind=c_char), intent(in) :: name(*)
            procedure(tandem_chunk_function) :: body
            type(c_ptr), value :: context
            type(c_ptr), intent(out) :: kernel
        end function

        subroutine tandem_kernel_destroy(kernel) bind(c)
            import
            type(c_ptr), value :: kernel
        end subroutine

        integer(c_int) function tandem_dispatch(queue, kernel, dimensions, extents, argument_count, arguments, event) &
                bind(c)
            import
            type(c_ptr), value :: queue, kernel
            integer(c_int), value :: dimensions, argument_count
            integer(c_int64_t), intent(in) :: extents(*)
            type(tandem_argument), intent(in) :: arguments(*)
            type(c_ptr), intent(out), optional :: event
        end function

        integer(c_int) function tandem_submit(queue, body, context, argument_count, arguments, event) bind(c)
            import
            type(c_ptr), value :: queue, context
            procedure(tandem_host_function) :: body
            integer(c_int), value :: argument_count
            type(tandem_argument), intent(in) :: arguments(*)
            type(c_ptr), intent(out), optional :: event
        end function

        integer(c_int) function tandem_event_wait(event) bind(c)
            import
            type(c_ptr), value :: event
        end function

        integer(c_int) function tandem_event_is_ready(event) bind(c)
            import
            type(c_ptr), value :: event
        end function

        integer(c_int) function tandem_event_cancel(event) bind(c)
            import
            type(c_ptr), value :: event
        end function

        subroutine tandem_event_destroy(event) bind(c)
            import
            type(c_ptr), value :: event
        end subroutine
    end interface

contains

    function tandem_message() result(message)
        character(:), allocatable :: message
        character(kind=c_char), pointer :: letters(:)
        interface
            type(c_ptr) function c_message() bind(c, name="tandem_message")
                import
            end function

            integer(c_size_t) function strlen(text) bind(c)
                import
                type(c_ptr), value :: text
            end function
        end interface

        call c_f_pointer(c_message(), letters, [strlen(c_message())])
        message = transfer(letters, repeat(" ", size(letters)))
    end function
end module
