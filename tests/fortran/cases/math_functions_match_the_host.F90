! Kernels have the intrinsic functions that stock flang cannot compile for a GPU, in both precisions.
!
! Path: tasks == 0, slow_path_tasks == 0
#define FUNCTIONS(y, x) \
  y(1) = sin(x); y(2) = cos(x); y(3) = tan(x); y(4) = asin(x); y(5) = acos(x); y(6) = atan(x); \
  y(7) = atan2(x, 1 - x); y(8) = sinh(x); y(9) = cosh(x); y(10) = tanh(x); y(11) = asinh(x); \
  y(12) = acosh(1 + x); y(13) = atanh(x); y(14) = exp(x); y(15) = log(x); y(16) = log10(x); \
  y(17) = x**(1 + x); y(18) = x**power; y(19) = erf(x); y(20) = erfc(x); y(21) = gamma(x); \
  y(22) = log_gamma(x); y(23) = hypot(x, 1 - x); y(24) = bessel_j0(x); y(25) = bessel_y1(x); \
  y(26) = bessel_jn(power, x); y(27) = nint(-9*x); y(28) = nint(9*x, 8); y(29) = sqrt(x); y(30) = 2**x

subroutine math_functions_match_the_host
  use checks
  implicit none
  real(8) :: wide, got_wide(30), want_wide(30)
  real(4) :: narrow, got_narrow(30), want_narrow(30)
  integer :: power

  do power = 2, 4
    wide = 0.15d0*power
    narrow = real(wide)
    !$omp target map(from: got_wide, got_narrow)
    FUNCTIONS(got_wide, wide)
    FUNCTIONS(got_narrow, narrow)
    !$omp end target
    FUNCTIONS(want_wide, wide)
    FUNCTIONS(want_narrow, narrow)
    call expect("the first wrong function in double precision", &
                first_false(abs(got_wide - want_wide) <= 1d-10*(1 + abs(want_wide))), 0)
    call expect("the first wrong function in single precision", &
                first_false(abs(got_narrow - want_narrow) <= 1e-5*(1 + abs(want_narrow))), 0)
  end do
end subroutine
