! A membrane with fixed edges vibrates, as two small GPU kernels for each time step. This is plain
! OpenMP, as Fortran codes have it: allocatables in a module, routines with assumed-shape arrays,
! and no `nowait`.
!
!   funnel-flang -O2 waves.f90 -o waves
!   ./waves                    # the host queues the kernels and goes on
!   FUNNEL_MODE=off ./waves    # stock LLVM: the host waits for each kernel
!
! The membrane starts in one of its modes, whose course under this scheme is known exactly.
module membrane
  implicit none
  integer, parameter :: cells = 62
  real(8), parameter :: courant = 0.5d0
  ! Rows and columns 0 and cells + 1 are the fixed edge.
  real(8), allocatable :: height(:, :), velocity(:, :)

contains

  subroutine accelerate(v, h)
    real(8), intent(inout) :: v(0:, 0:)
    real(8), intent(in) :: h(0:, 0:)
    integer :: i, j
    !$omp target teams distribute parallel do collapse(2)
    do j = 1, cells
      do i = 1, cells
        v(i, j) = v(i, j) + courant**2*(h(i - 1, j) + h(i + 1, j) + h(i, j - 1) + h(i, j + 1) - 4*h(i, j))
      end do
    end do
  end subroutine

  subroutine move(h, v)
    real(8), intent(inout) :: h(0:, 0:)
    real(8), intent(in) :: v(0:, 0:)
    integer :: i, j
    !$omp target teams distribute parallel do collapse(2)
    do j = 1, cells
      do i = 1, cells
        h(i, j) = h(i, j) + v(i, j)
      end do
    end do
  end subroutine
end module

program waves
  use membrane
  use omp_lib
  implicit none
  integer, parameter :: steps = 200, rounds = 4
  real(8), parameter :: wave_number = acos(-1d0)/(cells + 1)
  real(8) :: mode(0:cells + 1, 0:cells + 1), frequency, start, seconds
  integer :: i, j, round, step
  logical :: right

  do concurrent(i=0:cells + 1, j=0:cells + 1)
    mode(i, j) = sin(2*wave_number*i)*sin(3*wave_number*j)
  end do
  frequency = 2*asin(courant*hypot(sin(wave_number), sin(1.5d0*wave_number)))
  ! The height after t steps is then mode * cos(frequency * t).
  allocate (height, velocity, source=mode)
  velocity = mode*(1 - cos(frequency))

  right = .true.
  !$omp target data map(to: height, velocity)
  do round = 1, rounds
    start = omp_get_wtime()
    do step = 1, steps
      call accelerate(velocity, height)
      call move(height, velocity)
    end do
    !$omp target update from(height)
    seconds = omp_get_wtime() - start
    right = right .and. all(abs(height - mode*cos(frequency*steps*round)) < 1d-9)
  end do
  !$omp end target data

  ! The time is that of the last round, since the first has the start-up.
  print '(i0, a, f0.2, a, a)', 2*steps*rounds, ' kernels, ', 1d6*seconds/(2*steps), ' us/kernel, ', &
    trim(merge('ok   ', 'WRONG', right))
  if (.not. right) error stop 1
end program
