! Funnel's Fortran interface: every function and constant of <funnel/funnel.h>, which describes them.
! A program needs none of it: linking or preloading the library is enough.
module funnel
  use, intrinsic :: iso_c_binding, only: c_associated, c_char, c_f_pointer, c_int, c_int64_t, &
                                         c_intptr_t, c_null_char, c_ptr, c_size_t
  implicit none
  private

  public :: funnel_set_mode, funnel_get_mode, funnel_get_driver
  public :: funnel_statistic, funnel_statistic_name
  public :: funnel_pinned_alloc, funnel_pinned_free
  public :: funnel_lane, funnel_lane_stream

  integer(c_int), parameter, public :: FUNNEL_MODE_PER_THREAD = 0
  integer(c_int), parameter, public :: FUNNEL_MODE_MASTER_ONLY = 1
  integer(c_int), parameter, public :: FUNNEL_MODE_OFF = 2

  integer(c_int), parameter, public :: FUNNEL_DRIVER_NONE = 0
  integer(c_int), parameter, public :: FUNNEL_DRIVER_NVIDIA = 1
  integer(c_int), parameter, public :: FUNNEL_DRIVER_EMULATOR = 2

  integer(c_int), parameter, public :: FUNNEL_PINNED_ALIGNMENT = 256

  interface
    subroutine funnel_set_mode(mode) bind(c, name="funnel_set_mode")
      import :: c_int
      integer(c_int), value :: mode
    end subroutine

    integer(c_int) function funnel_get_mode() bind(c, name="funnel_get_mode")
      import :: c_int
    end function

    integer(c_int) function funnel_get_driver() bind(c, name="funnel_get_driver")
      import :: c_int
    end function

    ! The size is in bytes. c_f_pointer makes an array of the result.
    type(c_ptr) function funnel_pinned_alloc(size) bind(c, name="funnel_pinned_alloc")
      import :: c_ptr, c_size_t
      integer(c_size_t), value :: size
    end function

    subroutine funnel_pinned_free(memory) bind(c, name="funnel_pinned_free")
      import :: c_ptr
      type(c_ptr), value :: memory
    end subroutine

    ! The result has the kind of OpenMP's interop objects, omp_interop_kind.
    integer(c_intptr_t) function funnel_lane(device) bind(c, name="funnel_lane")
      import :: c_int, c_intptr_t
      integer(c_int), value :: device
    end function

    type(c_ptr) function funnel_lane_stream(device) bind(c, name="funnel_lane_stream")
      import :: c_int, c_ptr
      integer(c_int), value :: device
    end function

    integer(c_int64_t) function c_statistic(name) bind(c, name="funnel_statistic")
      import :: c_char, c_int64_t
      character(kind=c_char), intent(in) :: name(*)
    end function

    type(c_ptr) function c_statistic_name(index) bind(c, name="funnel_statistic_name")
      import :: c_ptr, c_size_t
      integer(c_size_t), value :: index
    end function

    integer(c_size_t) function c_length(text) bind(c, name="strlen")
      import :: c_ptr, c_size_t
      type(c_ptr), value :: text
    end function
  end interface

contains

  ! The name is an ordinary string, whose trailing blanks do not count.
  integer(c_int64_t) function funnel_statistic(name)
    character(*), intent(in) :: name
    funnel_statistic = c_statistic(trim(name)//c_null_char)
  end function

  ! The first name has the index 0, as in C. The result is empty if there is no such index.
  function funnel_statistic_name(index) result(name)
    integer(c_int), intent(in) :: index
    character(:), allocatable :: name
    type(c_ptr) :: text
    character(kind=c_char), pointer :: letters(:)

    name = ""
    text = c_statistic_name(int(index, c_size_t))
    if (.not. c_associated(text)) return
    call c_f_pointer(text, letters, [c_length(text)])
    name = transfer(letters, repeat(" ", size(letters)))
  end function
end module
