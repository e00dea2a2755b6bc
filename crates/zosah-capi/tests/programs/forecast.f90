! Prints the evaluations, x and the named results of a fit with priors, noise levels and intervals.
program forecast
  use, intrinsic :: iso_fortran_env, only: dp => real64
  use zosah
  implicit none
  real(dp) :: best(3) = 1
  type(zosah_report) :: report

  call zosah_least_squares(residuals, best, 13, report, seed=11, workers=6, options=[ &
    zosah_option('prior_mean', [0, 1, 1]), zosah_option('prior_sigma', [huge(1d0), 0.5d0, 0.3d0]), &
    zosah_option('prior_logarithmic', [.false., .true., .false.]), &
    zosah_option('noise_groups', [7, 7, 7, 7, 7, 7, 2, 2, 2, 2, 2, 2]), &
    zosah_option('predictions', 1), zosah_option('intervals', 0.9d0)])
  print '(i0,*(es26.16e3))', report%evaluations, best, report%result('predictions'), &
    report%result('prediction_errors'), report%result('intervals'), &
    report%result('prediction_intervals'), report%result('unsure_ends'), &
    report%result('noise_levels'), report%result('misfit'), report%result('negative_log_likelihood')

contains

  recursive subroutine residuals(x, r, worker, stat)
    real(dp), intent(in) :: x(:)
    real(dp), intent(out) :: r(:)
    integer, intent(in) :: worker
    integer, intent(inout) :: stat
    integer :: t
    r = x(1)/(1 + x(2)*[(t, t=0, 12)]) + x(3)
    r(:12) = r(:12) - [41, 29, 25, 22, 20, 18, 19, 16, 17, 15, 16, 14]/10d0
  end subroutine
end program
