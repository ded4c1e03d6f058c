! Fills a Fortran array on the CPU's threads, and scales it on all devices.
!
!     gfortran $(pkg-config --variable=fortran_module tandem) main.f90 $(pkg-config --libs tandem)

module plate
    use tandem
    implicit none

    integer(c_int64_t), parameter :: extents(2) = [1000, 2000]

contains

    integer(c_int) function number_columns(first, last, arrays, context) bind(c)
        integer(c_int64_t), intent(in) :: first(3), last(3)
        type(c_ptr), intent(in) :: arrays(*)
        type(c_ptr), value :: context
        real(c_double), pointer :: values(:, :)
        integer(c_int64_t) :: column

        call c_f_pointer(arrays(1), values, extents)
        do column = first(2) + 1, last(2)
            values(:, column) = real(column, c_double)
        end do
        number_columns = 0
    end function

    subroutine check(status)
        integer(c_int), intent(in) :: status

        if (status /= tandem_ok) error stop tandem_message()
    end subroutine
end module

program main
    use plate
    implicit none

    character(*), parameter :: source = &
        "TANDEM_KERNEL void scale(Item<2> at, double factor, View<double> values) { values[at] *= factor; }"
    real(c_double), allocatable, target :: values(:, :)
    type(c_ptr) :: runtime, queue, buffer, fill, scale

    allocate (values(extents(1), extents(2)))
    call check(tandem_runtime_create(c_null_char, runtime))
    call check(tandem_queue_create(runtime, queue))
    call check(tandem_buffer_wrap(runtime, tandem_double, 2, extents, c_loc(values), buffer))
    call check(tandem_kernel_from_function("fill"//c_null_char, number_columns, c_null_ptr, fill))
    call check(tandem_kernel_from_source("scale"//c_null_char, source//c_null_char, scale))

    call check(tandem_dispatch(queue, fill, 2, extents, 1, [tandem_access(tandem_overwrites, buffer, tandem_each)]))
    call check(tandem_dispatch(queue, scale, 2, extents, 2, &
                               [tandem_real(2d0), tandem_access(tandem_updates, buffer, tandem_each)]))
    call check(tandem_queue_wait(queue))
    call tandem_buffer_destroy(buffer)
    print "(a, i0)", "The mean is ", nint(sum(values)/size(values))

    call tandem_kernel_destroy(scale)
    call tandem_kernel_destroy(fill)
    call tandem_queue_destroy(queue)
    call check(tandem_runtime_destroy(runtime))
end program
