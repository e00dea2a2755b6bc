! A field in its modes, by ask and tell, whose draws are more than a stack of 1 MB holds.
program large_field
  use, intrinsic :: iso_fortran_env, only: int64, dp => real64
  use zosah
  implicit none
  integer, parameter :: n = 4000, wells(4) = [1, 1300, 2600, 4000]
  real(dp) :: start(n) = 0, places(1, n)
  real(dp), allocatable :: points(:, :), samples(:)
  integer(int64), allocatable :: ids(:)
  type(zosah_solver) :: solver
  type(zosah_report) :: report
  integer :: i

  places(1, :) = [(i, i=1, n)]
  call solver%start(start, width=40, options=[zosah_option('residuals', .true.), &
    zosah_option('absolute_errors', .true.), zosah_option('samples', 40), &
    zosah_option('prior_mean', 0d0), zosah_option('prior_sigma', 1d0), &
    zosah_kernel_field(places, [3000d0], 'gaussian')])
  do while (solver%ask(ids, points))
    do i = 1, size(ids)
      call solver%tell_residuals(ids(i), (points(wells, i) - 1)/0.05d0)
    end do
  end do
  call solver%finish(report)
  if (.not. report%success .or. any(abs(report%x - 1) > 0.1)) error stop 'the field'
  if (size(report%result('modes')) /= 1 .or. allocated(report%fit%covariance)) error stop 'modes'
  if (any(report%fit%standard_errors(wells) > 0.06)) error stop 'the errors'
  allocate (samples, source=report%result('samples'))
  if (size(samples) /= 40*n .or. any(abs(samples(wells(2)::n) - 1) > 0.25)) error stop 'the draws'
end program
