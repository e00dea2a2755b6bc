! Prints the evaluations, x and the draws of a fit with a field of each kind.
program field
  use, intrinsic :: iso_fortran_env, only: dp => real64
  use zosah
  implicit none
  real(dp), parameter :: none = huge(1d0), places(2, 3) = reshape([0, 0, 1, 0, 0, 3], [2, 3])
  real(dp), parameter :: covariance(2, 2) = reshape([4, 1, 1, 2], [2, 2])
  real(dp), parameter :: ensemble(2, 4) = reshape([1, 2, -1, 0, 0, 1, 2, -1], [2, 4])
  real(dp) :: best(7) = 0
  type(zosah_report) :: report
  character(200) :: message
  integer :: status

  call zosah_least_squares(sums, best, 4, report, stat=status, errmsg=message, &
    options=[zosah_ensemble_field(transpose(ensemble), [5, 6])])
  if (status /= zosah_error_input .or. index(message, 'does not suit') == 0) error stop 'transposed'

  call zosah_least_squares(sums, best, 4, report, seed=11, workers=6, options=[ &
    zosah_option('absolute_errors', .true.), zosah_option('prior_mean', 0d0), &
    zosah_option('prior_sigma', [1d0, 1d0, 1d0, 0.5d0, none, none, none]), &
    zosah_kernel_field(places, [2d0, 4d0], 'gaussian'), &
    zosah_covariance_field(covariance, [7, 4]), zosah_ensemble_field(ensemble, [5, 6]), &
    zosah_option('predictions', 1), zosah_option('samples', 8)])
  print '(i0,*(es26.16e3))', report%evaluations, best, report%result('samples'), &
    report%result('samples_sound'), report%result('sample_misfits'), &
    report%result('sample_predictions'), report%result('prediction_quantiles'), &
    report%result('prior_predictions'), report%result('prior_quantiles')

contains

  recursive subroutine sums(x, r, worker, stat)
    real(dp), intent(in) :: x(:)
    real(dp), intent(out) :: r(:)
    integer, intent(in) :: worker
    integer, intent(inout) :: stat
    r = [x(:3) + x(5:) - [1, 2, 3], x(4) + x(7)]
  end subroutine
end program
