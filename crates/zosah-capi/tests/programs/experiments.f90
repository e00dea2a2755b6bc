! Prints the simulations, the points, f, x and the errors of a fit to two experiments.
program experiments
  use, intrinsic :: iso_fortran_env, only: int64, dp => real64
  use zosah
  implicit none
  integer, parameter :: counts(2) = [6, 4]
  real(dp) :: best(4) = 1, row(6), none(0)
  real(dp), allocatable :: points(:, :)
  integer(int64), allocatable :: ids(:)
  integer, allocatable :: chosen(:)
  type(zosah_option) :: cases(2), fit(1)
  type(zosah_report) :: report, told
  type(zosah_solver) :: solver
  integer :: i, status

  cases = [zosah_case('cold', 6, [1, 2, 3]), zosah_case('warm', 4, [1, 2, 4])]
  fit = zosah_option('residuals', .true.)
  call solver%start(best, width=6, seed=11, options=fit, cases=cases)
  do while (solver%ask(ids, points, which=chosen))
    do i = 1, size(ids)
      associate (j => chosen(i))
        call rational(j, points(:, i), row(:counts(j)), none, 1, status)
        call solver%tell_residuals(ids(i), row(:counts(j)))
      end associate
    end do
  end do
  call solver%finish(told)

  call zosah_cases(rational, best, cases, report, seed=11, workers=6, options=fit)
  if (any(told%x /= best)) error stop 'ask and tell'
  print '(i0,*(es26.16e3))', report%evaluations, report%result('points'), report%f, best, &
    report%fit%standard_errors

contains

  recursive subroutine rational(which, x, f, c, worker, stat)
    integer, intent(in) :: which, worker
    real(dp), intent(in) :: x(:)
    real(dp), intent(out) :: f(:), c(:)
    integer, intent(inout) :: stat
    integer :: t
    f = x(1)/(1 + x(3)*[(t, t=0, size(f) - 1)]) + x(2)
    if (which == 1) f = f - [4.1d0, 2.9d0, 2.5d0, 2.2d0, 2d0, 1.8d0]
    if (which == 2) f = f - [4d0, 2.2d0, 1.9d0, 1.7d0]
  end subroutine
end program
