! What the cases share. Exit 0 is right, and 1 is wrong.
module checks
  use, intrinsic :: iso_fortran_env, only: error_unit
  use omp_lib
  implicit none

  integer, parameter :: prime = 1000003

  interface expect
    module procedure expect_number, expect_array
  end interface

contains

  ! The result is 0 if all are true. Findloc would add megabytes of flang's runtime to the program.
  pure integer function first_false(truths)
    logical, intent(in) :: truths(:)
    do first_false = 1, size(truths)
      if (.not. truths(first_false)) return
    end do
    first_false = 0
  end function

  subroutine expect_number(what, got, want)
    character(*), intent(in) :: what
    integer, intent(in) :: got, want
    if (got == want) return
    write (error_unit, '(a, ": got ", i0, ", wanted ", i0)') what, got, want
    error stop 1
  end subroutine

  subroutine expect_array(what, got, want)
    character(*), intent(in) :: what
    integer, intent(in) :: got(:), want(:)
    integer :: i
    call expect_number(what//", its size", size(got), size(want))
    i = first_false(got == want)
    if (i == 0) return
    write (error_unit, '(a, ", element ", i0, ": got ", i0, ", wanted ", i0)') what, i, got(i), want(i)
    error stop 1
  end subroutine

  ! One step of a chain. Its result depends on the order of the terms.
  elemental integer function stepped(value, term)
    !$omp declare target
    integer, value :: value, term
    stepped = mod(3*value + term, prime)
  end function

  ! Keeps a thread or a kernel busy, so that work which fails to wait for it gets ahead.
  subroutine spin(microseconds)
    !$omp declare target
    integer, value :: microseconds
    double precision :: start
    start = omp_get_wtime()
    do while (omp_get_wtime() - start < microseconds*1d-6)
    end do
  end subroutine

  pure function range_of(first, last)
    integer, intent(in) :: first, last
    integer :: range_of(last - first + 1), i
    range_of = [(i, i=first, last)]
  end function
end module
