! Fits from Fortran.
program fits
  use, intrinsic :: iso_fortran_env, only: int64, dp => real64
  use zosah
  implicit none
  real(dp) :: two(2) = 0, three(3) = 0, row(5)
  real(dp), allocatable :: points(:, :)
  integer(int64), allocatable :: ids(:)
  type(zosah_report) :: report, told
  type(zosah_solver) :: solver
  integer :: i, status

  call zosah_least_squares(line, three, 5, report)
  if (abs(report%fit%standard_errors(1) - 0.134907d0) > 1d-5) error stop 'the error'
  if (any(report%fit%undetermined /= [2, 3]) .or. any(report%fit%groups /= 1)) error stop 'groups'
  if (any(shape(report%fit%jacobian) /= [5, 3])) error stop 'the shape of the Jacobian'
  if (abs(report%fit%jacobian(5, 2) - 4) > 1d-3) error stop 'the Jacobian'

  call solver%start([0d0, 0d0, 0d0], options=[zosah_option('residuals', .true.)])
  do while (solver%ask(ids, points))
    do i = 1, size(ids)
      call line(points(:, i), row, 1, status)
      call solver%tell_residuals(ids(i), row)
    end do
  end do
  call solver%finish(told)
  if (any(told%x /= three) .or. any(told%fit%residuals /= report%fit%residuals)) error stop 'told'

  call zosah_least_squares(line, two, 5, report, options=[zosah_option('method', 'classic')])
  if (report%fit%has_uncertainty .or. allocated(report%fit%covariance)) error stop 'no Jacobian'
  two = 0
  call zosah_least_squares(line, two, 5, report, upper=[9d0, 1.5d0])
  if (size(report%fit%on_bound) /= 1 .or. any(report%fit%on_bound /= 2)) error stop 'the bound'
  call zosah_least_squares(line, two, -5, report, stat=status)
  if (status /= zosah_error_input) error stop 'a negative m'

contains

  recursive subroutine line(x, r, worker, stat)
    real(dp), intent(in) :: x(:)
    real(dp), intent(out) :: r(:)
    integer, intent(in) :: worker
    integer, intent(inout) :: stat
    r = x(1) + sum(x(2:))*[0, 1, 2, 3, 4] - [1.1d0, 2.9d0, 5.2d0, 6.8d0, 9d0]
  end subroutine
end program
