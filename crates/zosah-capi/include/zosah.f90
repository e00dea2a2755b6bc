! zosah for Fortran 2008. Compile this file with your program, `use zosah`, and link libzosah.

! The declarations of zosah.h. Programs have no need of them.
module zosah_c_interface
  use, intrinsic :: iso_c_binding
  implicit none

  type, bind(c) :: c_report
    integer(c_size_t) :: n
    type(c_ptr) :: x
    real(c_double) :: f
    logical(c_bool) :: success
    integer(c_int) :: stop
    type(c_ptr) :: stop_name, message
    real(c_double) :: stop_value, stop_threshold
    integer(c_int64_t) :: evaluations, failures, resumed, rounds, steps, cache_hits, steals
    real(c_double) :: utilisation
    integer(c_size_t) :: width
    real(c_double) :: seconds
    type(c_ptr) :: notes
    integer(c_size_t) :: idle_count
    type(c_ptr) :: idle_variables
    integer(c_size_t) :: history_count
    type(c_ptr) :: history_x, history_f
    real(c_double) :: f_error
    type(c_ptr) :: fit
    logical(c_bool) :: feasible
    real(c_double) :: violation
    type(c_ptr) :: limits
    integer(c_size_t) :: term_count
    type(c_ptr) :: terms, history_violations
    integer(c_int64_t) :: starts
    integer(c_size_t) :: minimum_count
    type(c_ptr) :: minima
    logical(c_bool) :: may_have_missed
    integer(c_int64_t) :: late, abandoned
    real(c_double) :: waited, gain_left
    integer(c_size_t) :: result_count
    type(c_ptr) :: results
  end type

  type, bind(c) :: c_named
    type(c_ptr) :: name
    integer(c_size_t) :: count
    type(c_ptr) :: values
  end type

  type, bind(c) :: c_minimum
    type(c_ptr) :: x
    real(c_double) :: f, violation
    integer(c_int64_t) :: count
    logical(c_bool) :: checked
  end type

  type, bind(c) :: c_limits
    integer(c_size_t) :: k
    type(c_ptr) :: values, violations, tolerances, multipliers, active, conflicting
  end type

  type, bind(c) :: c_fit
    integer(c_size_t) :: m
    type(c_ptr) :: residuals, standard_errors
    logical(c_bool) :: absolute_errors, has_uncertainty
    type(c_ptr) :: covariance, correlations, jacobian
    integer(c_size_t) :: degrees_of_freedom, undetermined_count
    type(c_ptr) :: undetermined, groups
    integer(c_size_t) :: on_bound_count
    type(c_ptr) :: on_bound
  end type

  type, bind(c) :: c_progress
    integer(c_size_t) :: n
    type(c_ptr) :: x
    real(c_double) :: f
    integer(c_int64_t) :: evaluations, failures, budget, rounds, steps
    real(c_double) :: seconds, violation
  end type

  type, bind(c) :: c_batch
    integer(c_size_t) :: count, n
    type(c_ptr) :: ids, x, cases, sizes
  end type

  interface
    subroutine c_options_free(options) bind(c, name='zosah_options_free')
      import
      type(c_ptr), value :: options
    end subroutine
    subroutine c_solver_free(solver) bind(c, name='zosah_solver_free')
      import
      type(c_ptr), value :: solver
    end subroutine
    subroutine c_batch_free(batch) bind(c, name='zosah_batch_free')
      import
      type(c_ptr), value :: batch
    end subroutine
    subroutine c_report_free(report) bind(c, name='zosah_report_free')
      import
      type(c_ptr), value :: report
    end subroutine
    integer(c_int) function c_options_new(original, options) bind(c, name='zosah_options_new')
      import
      type(c_ptr), value :: original
      type(c_ptr), intent(out) :: options
    end function
    integer(c_int) function c_solver_report(solver, report) bind(c, name='zosah_solver_report')
      import
      type(c_ptr), value :: solver
      type(c_ptr), intent(out) :: report
    end function
    integer(c_int) function c_finish(solver, report) bind(c, name='zosah_finish')
      import
      type(c_ptr), value :: solver
      type(c_ptr), intent(out) :: report
    end function
    integer(c_int) function c_set_integer(options, name, value) bind(c, name='zosah_set_integer')
      import
      type(c_ptr), value :: options
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int64_t), value :: value
    end function
    integer(c_int) function c_set_real(options, name, value) bind(c, name='zosah_set_real')
      import
      type(c_ptr), value :: options
      character(kind=c_char), intent(in) :: name(*)
      real(c_double), value :: value
    end function
    integer(c_int) function c_set_text(options, name, value) bind(c, name='zosah_set_text')
      import
      type(c_ptr), value :: options
      character(kind=c_char), intent(in) :: name(*), value(*)
    end function
    integer(c_int) function c_set_array(options, name, n, values) bind(c, name='zosah_set_array')
      import
      type(c_ptr), value :: options
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: n
      real(c_double), intent(in) :: values(*)
    end function
    integer(c_int) function c_set_catalogue(options, index, count, values) &
        bind(c, name='zosah_set_catalogue')
      import
      type(c_ptr), value :: options
      integer(c_size_t), value :: index, count
      real(c_double), intent(in) :: values(*)
    end function
    integer(c_int) function c_add_case(options, name, m, count, variables) &
        bind(c, name='zosah_add_case')
      import
      type(c_ptr), value :: options
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: m, count
      integer(c_size_t), intent(in) :: variables(*)
    end function
    integer(c_int) function c_add_kernel_field(options, count, variables, size, coordinates, axes, &
        lengths, kernel) bind(c, name='zosah_add_kernel_field')
      import
      type(c_ptr), value :: options
      integer(c_size_t), value :: count, size, axes
      integer(c_size_t), intent(in) :: variables(*)
      real(c_double), intent(in) :: coordinates(*), lengths(*)
      character(kind=c_char), intent(in) :: kernel(*)
    end function
    integer(c_int) function c_add_covariance_field(options, count, variables, size, covariance) &
        bind(c, name='zosah_add_covariance_field')
      import
      type(c_ptr), value :: options
      integer(c_size_t), value :: count, size
      integer(c_size_t), intent(in) :: variables(*)
      real(c_double), intent(in) :: covariance(*)
    end function
    integer(c_int) function c_add_ensemble_field(options, count, variables, size, ensemble) &
        bind(c, name='zosah_add_ensemble_field')
      import
      type(c_ptr), value :: options
      integer(c_size_t), value :: count, size
      integer(c_size_t), intent(in) :: variables(*)
      real(c_double), intent(in) :: ensemble(*)
    end function
    integer(c_int) function c_minimize(objective, observer, user, n, start, options, report) &
        bind(c, name='zosah_minimize_observed')
      import
      type(c_funptr), value :: objective, observer
      type(c_ptr), value :: user, options
      integer(c_size_t), value :: n
      real(c_double), intent(in) :: start(*)
      type(c_ptr), intent(out) :: report
    end function
    integer(c_int) function c_least_squares(residuals, observer, user, n, start, m, options, &
        report) bind(c, name='zosah_least_squares_observed')
      import
      type(c_funptr), value :: residuals, observer
      type(c_ptr), value :: user, options
      integer(c_size_t), value :: n, m
      real(c_double), intent(in) :: start(*)
      type(c_ptr), intent(out) :: report
    end function
    integer(c_int) function c_design(simulation, observer, user, n, start, m, k, options, report) &
        bind(c, name='zosah_design_observed')
      import
      type(c_funptr), value :: simulation, observer
      type(c_ptr), value :: user, options
      integer(c_size_t), value :: n, m, k
      real(c_double), intent(in) :: start(*)
      type(c_ptr), intent(out) :: report
    end function
    integer(c_int) function c_cases(simulation, observer, user, n, start, k, options, report) &
        bind(c, name='zosah_cases')
      import
      type(c_funptr), value :: simulation, observer
      type(c_ptr), value :: user, options
      integer(c_size_t), value :: n, k
      real(c_double), intent(in) :: start(*)
      type(c_ptr), intent(out) :: report
    end function
    integer(c_int) function c_solver_new(n, start, options, solver) bind(c, name='zosah_solver_new')
      import
      integer(c_size_t), value :: n
      real(c_double), intent(in) :: start(*)
      type(c_ptr), value :: options
      type(c_ptr), intent(out) :: solver
    end function
    integer(c_int) function c_ask(solver, most, batch) bind(c, name='zosah_ask')
      import
      type(c_ptr), value :: solver
      integer(c_size_t), value :: most
      type(c_ptr), intent(out) :: batch
    end function
    integer(c_int) function c_tell(solver, id, f) bind(c, name='zosah_tell')
      import
      type(c_ptr), value :: solver
      integer(c_int64_t), value :: id
      real(c_double), value :: f
    end function
    integer(c_int) function c_tell_residuals(solver, id, m, r) bind(c, name='zosah_tell_residuals')
      import
      type(c_ptr), value :: solver
      integer(c_int64_t), value :: id
      integer(c_size_t), value :: m
      real(c_double), intent(in) :: r(*)
    end function
    integer(c_int) function c_tell_design(solver, id, m, f, k, c) bind(c, name='zosah_tell_design')
      import
      type(c_ptr), value :: solver
      integer(c_int64_t), value :: id
      integer(c_size_t), value :: m, k
      real(c_double), intent(in) :: f(*), c(*)
    end function
    integer(c_int) function c_tell_failure(solver, id, reason) bind(c, name='zosah_tell_failure')
      import
      type(c_ptr), value :: solver
      integer(c_int64_t), value :: id
      character(kind=c_char), intent(in) :: reason(*)
    end function
    type(c_ptr) function c_last_error() bind(c, name='zosah_last_error')
      import
    end function
    integer(c_size_t) function c_strlen(text) bind(c, name='strlen')
      import
      type(c_ptr), value :: text
    end function
  end interface

contains

  ! A subroutine, since gfortran's functions of deferred length are not safe on several threads.
  recursive subroutine copy_text(address, text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable, intent(out) :: text
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(address, letters, [c_strlen(address)])
    allocate (character(size(letters)) :: text)
    if (len(text) > 0) text = transfer(letters, text)
  end subroutine

  ! The result is allocated, since the draws of a field would not fit on the stack.
  recursive function reals(address, count)
    type(c_ptr), intent(in) :: address
    integer(c_size_t), intent(in) :: count
    real(c_double), allocatable :: reals(:)
    real(c_double), pointer :: values(:)
    allocate (reals(count))
    if (count == 0) return
    call c_f_pointer(address, values, [count])
    reals(:) = values
  end function

  recursive function switches(address, count)
    type(c_ptr), intent(in) :: address
    integer(c_size_t), intent(in) :: count
    logical :: switches(count)
    logical(c_bool), pointer :: values(:)
    if (count == 0) return
    call c_f_pointer(address, values, [count])
    switches = values
  end function

  ! C's indices, counted from 1.
  recursive function indices(address, count)
    type(c_ptr), intent(in) :: address
    integer(c_size_t), intent(in) :: count
    integer :: indices(count)
    integer(c_size_t), pointer :: values(:)
    if (count == 0) return
    call c_f_pointer(address, values, [count])
    indices = int(values) + 1
  end function
end module

! Without `stat`, an error prints its message and stops the program, as `allocate` does.
module zosah
  use, intrinsic :: iso_fortran_env, only: error_unit, int32, int64, real32, real64
  use zosah_c_interface
  implicit none
  private
  public :: zosah_minimize, zosah_least_squares, zosah_design, zosah_cases, zosah_catalogue, zosah_case
  public :: zosah_kernel_field, zosah_covariance_field, zosah_ensemble_field
  public :: zosah_objective, zosah_residuals, zosah_simulation, zosah_case_simulation, zosah_observer

  ! The values of `stat`. zosah.h explains them.
  integer, parameter, public :: zosah_ok = 0, zosah_error_input = -1, zosah_error_io = -2, &
    zosah_error_locked = -3, zosah_error_damaged = -4, zosah_error_other_objective = -5, &
    zosah_error_aborted = -6, zosah_error_internal = -7
  ! The `stat` with which an objective ends the whole run.
  integer, parameter, public :: zosah_abort = -1000000

  ! Any option of zosah.h: zosah_option('tolerance', 1d-6), zosah_option('method', 'classic').
  type, public :: zosah_option
    private
    character(64) :: name
    integer(int64), allocatable :: count, variable
    real(real64), allocatable :: number, array(:), lengths(:)
    character(:), allocatable :: text
    integer(c_size_t), allocatable :: seen(:)
  end type

  interface zosah_option
    module procedure int32_option, int64_option, logical_option, real32_option, real64_option, &
      text_option, array_option, logicals_option, integers_option, matrix_option
  end interface

  ! The fields of zosah_fit in zosah.h, with indices from 1. jacobian(i, j) is dr(i)/dx(j). The
  ! matrices are allocated only where C has them.
  type, public :: zosah_fit
    real(real64), allocatable :: residuals(:), standard_errors(:)
    real(real64), allocatable :: covariance(:, :), correlations(:, :), jacobian(:, :)
    integer, allocatable :: undetermined(:), groups(:), on_bound(:)
    integer :: degrees_of_freedom = 0
    logical :: has_uncertainty = .false., absolute_errors = .false.
  end type

  ! The fields of zosah_limits in zosah.h.
  type, public :: zosah_limits
    real(real64), allocatable :: values(:), violations(:), tolerances(:), multipliers(:)
    logical, allocatable :: active(:), conflicting(:)
  end type

  ! The fields of zosah_minimum in zosah.h.
  type, public :: zosah_minimum
    real(real64), allocatable :: x(:)
    real(real64) :: f, violation
    integer(int64) :: count
    logical :: checked
  end type

  ! The fields of zosah_named in zosah.h.
  type, public :: zosah_named
    character(:), allocatable :: name
    real(real64), allocatable :: values(:)
  end type

  ! The fields of zosah_report in zosah.h. `stop` is a word, such as 'converged'.
  type, public :: zosah_report
    real(real64), allocatable :: x(:), history_x(:, :), history_f(:)
    real(real64) :: f, f_error, stop_value, stop_threshold, utilisation, seconds
    logical :: success = .false.
    character(:), allocatable :: stop, message, notes
    integer(int64) :: evaluations, failures, resumed, rounds, steps, cache_hits, steals
    integer :: width
    integer, allocatable :: idle_variables(:)
    type(zosah_fit), allocatable :: fit
    logical :: feasible = .false.
    real(real64) :: violation = 0
    type(zosah_limits), allocatable :: limits
    real(real64), allocatable :: terms(:), history_violations(:)
    integer(int64) :: starts = 0
    type(zosah_minimum), allocatable :: minima(:)
    logical :: may_have_missed = .false.
    integer(int64) :: late = 0, abandoned = 0
    real(real64) :: waited = 0, gain_left = 0
    type(zosah_named), allocatable :: results(:)
  contains
    procedure :: result => named_result
  end type

  type, public :: zosah_progress
    real(real64), allocatable :: x(:)
    real(real64) :: f, seconds
    integer(int64) :: evaluations, failures, budget, rounds, steps
    real(real64) :: violation = 0
  end type

  ! A run that its caller drives. Any threads may tell at once. It cannot be copied.
  type, public :: zosah_solver
    private
    type(c_ptr) :: handle = c_null_ptr
  contains
    procedure :: start, ask, tell, tell_residuals, tell_failure, report => report_so_far, finish
    procedure, private :: tell_limited_value, tell_limited_vector, refuse_copy
    generic :: tell_design => tell_limited_value, tell_limited_vector
    generic :: assignment(=) => refuse_copy
    final :: release
  end type

  abstract interface
    ! `worker` counts from 1. `stat` is 0 on entry; any other value makes a failed point.
    subroutine zosah_objective(x, f, worker, stat)
      import :: real64
      real(real64), intent(in) :: x(:)
      real(real64), intent(out) :: f
      integer, intent(in) :: worker
      integer, intent(inout) :: stat
    end subroutine

    ! The same for a fit: it sets every residual.
    subroutine zosah_residuals(x, r, worker, stat)
      import :: real64
      real(real64), intent(in) :: x(:)
      real(real64), intent(out) :: r(:)
      integer, intent(in) :: worker
      integer, intent(inout) :: stat
    end subroutine

    ! The same for a design: it sets the objective in `f`, and the numbers that have limits in `c`.
    subroutine zosah_simulation(x, f, c, worker, stat)
      import :: real64
      real(real64), intent(in) :: x(:)
      real(real64), intent(out) :: f(:), c(:)
      integer, intent(in) :: worker
      integer, intent(inout) :: stat
    end subroutine

    ! The same for the case `which`, counted from 1. `x` has only the variables of that case.
    subroutine zosah_case_simulation(which, x, f, c, worker, stat)
      import :: real64
      integer, intent(in) :: which, worker
      real(real64), intent(in) :: x(:)
      real(real64), intent(out) :: f(:), c(:)
      integer, intent(inout) :: stat
    end subroutine

    ! Returns whether the run should go on.
    logical function zosah_observer(progress)
      import :: zosah_progress
      type(zosah_progress), intent(in) :: progress
    end function
  end interface

  ! The one error that this module finds itself. `settle` makes it zosah_error_input.
  integer(c_int), parameter :: wrong_shape = -1000

  type :: callbacks
    procedure(zosah_objective), pointer, nopass :: objective => null()
    procedure(zosah_residuals), pointer, nopass :: residuals => null()
    procedure(zosah_simulation), pointer, nopass :: simulation => null()
    procedure(zosah_case_simulation), pointer, nopass :: one_case => null()
    procedure(zosah_observer), pointer, nopass :: observer => null()
  end type

contains

  ! Minimises `objective` from `x`, and leaves the best point there.
  recursive subroutine zosah_minimize(objective, x, report, lower, upper, workers, width, &
      max_evaluations, seed, journal, options, observer, stat, errmsg)
    procedure(zosah_objective) :: objective
    real(real64), intent(inout) :: x(:)
    type(zosah_report), intent(out) :: report
    real(real64), intent(in), optional :: lower(:), upper(:)
    integer, intent(in), optional :: workers, width, max_evaluations, seed
    character(*), intent(in), optional :: journal
    type(zosah_option), intent(in), optional :: options(:)
    procedure(zosah_observer), optional :: observer
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(callbacks) :: user
    user%objective => objective
    call run(user, x, 0, report, lower, upper, workers, width, max_evaluations, seed, journal, &
      options, observer, stat, errmsg)
  end subroutine

  ! Minimises the sum of the squares of `m` residuals. `report%fit` has the errors of `x`.
  recursive subroutine zosah_least_squares(residuals, x, m, report, lower, upper, workers, width, &
      max_evaluations, seed, journal, options, observer, stat, errmsg)
    procedure(zosah_residuals) :: residuals
    real(real64), intent(inout) :: x(:)
    integer, intent(in) :: m
    type(zosah_report), intent(out) :: report
    real(real64), intent(in), optional :: lower(:), upper(:)
    integer, intent(in), optional :: workers, width, max_evaluations, seed
    character(*), intent(in), optional :: journal
    type(zosah_option), intent(in), optional :: options(:)
    procedure(zosah_observer), optional :: observer
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(callbacks) :: user
    user%residuals => residuals
    call run(user, x, m, report, lower, upper, workers, width, max_evaluations, seed, journal, &
      options, observer, stat, errmsg)
  end subroutine

  ! Minimises a simulation whose numbers `c` must stay within their limits. There are as many as
  ! the limits have entries. `f` has one entry, or with the option residuals or reduce `m`.
  recursive subroutine zosah_design(simulation, x, report, lower_limits, upper_limits, m, lower, &
      upper, workers, width, max_evaluations, seed, journal, options, observer, stat, errmsg)
    procedure(zosah_simulation) :: simulation
    real(real64), intent(inout) :: x(:)
    type(zosah_report), intent(out) :: report
    real(real64), intent(in), optional :: lower_limits(:), upper_limits(:), lower(:), upper(:)
    integer, intent(in), optional :: m, workers, width, max_evaluations, seed
    character(*), intent(in), optional :: journal
    type(zosah_option), intent(in), optional :: options(:)
    procedure(zosah_observer), optional :: observer
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(callbacks) :: user
    integer :: terms
    user%simulation => simulation
    terms = 1
    if (present(m)) terms = m
    call run(user, x, terms, report, lower, upper, workers, width, max_evaluations, seed, journal, &
      options, observer, stat, errmsg, lower_limits, upper_limits)
  end subroutine

  ! Runs each point in every one of `cases`, which `zosah_case` makes. Each limit holds in each. The
  ! objective is the sum of their values, unless the option residuals or reduce is set.
  recursive subroutine zosah_cases(simulation, x, cases, report, lower_limits, upper_limits, lower, &
      upper, workers, width, max_evaluations, seed, journal, options, observer, stat, errmsg)
    procedure(zosah_case_simulation) :: simulation
    real(real64), intent(inout) :: x(:)
    type(zosah_option), intent(in) :: cases(:)
    type(zosah_report), intent(out) :: report
    real(real64), intent(in), optional :: lower_limits(:), upper_limits(:), lower(:), upper(:)
    integer, intent(in), optional :: workers, width, max_evaluations, seed
    character(*), intent(in), optional :: journal
    type(zosah_option), intent(in), optional :: options(:)
    procedure(zosah_observer), optional :: observer
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(callbacks) :: user
    user%one_case => simulation
    call run(user, x, 0, report, lower, upper, workers, width, max_evaluations, seed, journal, &
      options, observer, stat, errmsg, lower_limits, upper_limits, cases)
  end subroutine

  recursive subroutine run(user, x, m, report, lower, upper, workers, width, max_evaluations, &
      seed, journal, options, observer, stat, errmsg, lower_limits, upper_limits, cases)
    type(callbacks), intent(inout), target :: user
    type(zosah_option), intent(in), optional :: cases(:)
    real(real64), intent(in), optional :: lower_limits(:), upper_limits(:)
    real(real64), intent(inout) :: x(:)
    integer, intent(in) :: m
    type(zosah_report), intent(inout) :: report
    real(real64), intent(in), optional :: lower(:), upper(:)
    integer, intent(in), optional :: workers, width, max_evaluations, seed
    character(*), intent(in), optional :: journal
    type(zosah_option), intent(in), optional :: options(:)
    procedure(zosah_observer), optional :: observer
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_funptr) :: on_progress
    type(c_ptr) :: handle, result
    integer(c_size_t) :: k
    integer(c_int) :: status

    on_progress = c_null_funptr
    if (present(observer)) then
      user%observer => observer
      on_progress = c_funloc(observe)
    end if
    call gather(handle, status, lower, upper, workers, width, max_evaluations, seed, journal, &
      options, lower_limits, upper_limits, cases)
    if (status == zosah_ok) then
      k = 0
      if (present(lower_limits)) k = size(lower_limits)
      if (present(upper_limits)) k = size(upper_limits)
      if (associated(user%one_case)) then
        status = c_cases(c_funloc(evaluate_case), on_progress, c_loc(user), &
          size(x, kind=c_size_t), x, k, handle, result)
      else if (associated(user%simulation)) then
        status = c_design(c_funloc(evaluate_design), on_progress, c_loc(user), &
          size(x, kind=c_size_t), x, int(m, c_size_t), k, handle, result)
      else if (associated(user%residuals)) then
        status = c_least_squares(c_funloc(evaluate_residuals), on_progress, c_loc(user), &
          size(x, kind=c_size_t), x, int(m, c_size_t), handle, result)
      else
        status = c_minimize(c_funloc(evaluate), on_progress, c_loc(user), size(x, kind=c_size_t), &
          x, handle, result)
      end if
      call take_report(result, report)
      if (allocated(report%x)) x = report%x
    end if
    call c_options_free(handle)
    call settle(status, stat, errmsg)
  end subroutine

  recursive integer(c_int) function evaluate(n, x, f, worker, address) bind(c, name='')
    integer(c_size_t), value :: n, worker
    real(c_double), intent(in) :: x(n)
    real(c_double), intent(inout) :: f
    type(c_ptr), value :: address
    type(callbacks), pointer :: user
    integer :: stat
    call c_f_pointer(address, user)
    stat = 0
    call user%objective(x, f, int(worker) + 1, stat)
    evaluate = int(stat, c_int)
  end function

  recursive integer(c_int) function evaluate_residuals(n, x, m, r, worker, address) bind(c, name='')
    integer(c_size_t), value :: n, m, worker
    real(c_double), intent(in) :: x(n)
    real(c_double), intent(inout) :: r(m)
    type(c_ptr), value :: address
    type(callbacks), pointer :: user
    integer :: stat
    call c_f_pointer(address, user)
    stat = 0
    call user%residuals(x, r, int(worker) + 1, stat)
    evaluate_residuals = int(stat, c_int)
  end function

  recursive integer(c_int) function evaluate_design(n, x, m, f, k, c, worker, address) &
      bind(c, name='')
    integer(c_size_t), value :: n, m, k, worker
    real(c_double), intent(in) :: x(n)
    real(c_double), intent(inout) :: f(m), c(k)
    type(c_ptr), value :: address
    type(callbacks), pointer :: user
    integer :: stat
    call c_f_pointer(address, user)
    stat = 0
    call user%simulation(x, f, c, int(worker) + 1, stat)
    evaluate_design = int(stat, c_int)
  end function

  recursive integer(c_int) function evaluate_case(which, n, x, m, f, k, c, worker, address) &
      bind(c, name='')
    integer(c_size_t), value :: which, n, m, k, worker
    real(c_double), intent(in) :: x(n)
    real(c_double), intent(inout) :: f(m), c(k)
    type(c_ptr), value :: address
    type(callbacks), pointer :: user
    integer :: stat
    call c_f_pointer(address, user)
    stat = 0
    call user%one_case(int(which) + 1, x, f, c, int(worker) + 1, stat)
    evaluate_case = int(stat, c_int)
  end function

  recursive integer(c_int) function observe(now, address) bind(c, name='')
    type(c_progress), intent(in) :: now
    type(c_ptr), value :: address
    type(callbacks), pointer :: user
    type(zosah_progress) :: progress
    call c_f_pointer(address, user)
    progress = zosah_progress(null(), now%f, now%seconds, now%evaluations, now%failures, &
      now%budget, now%rounds, now%steps, now%violation)
    progress%x = reals(now%x, now%n)
    observe = merge(0_c_int, 1_c_int, user%observer(progress))
  end function

  ! Begins a run from `x`, or from where its journal ends. `width` points run at once.
  recursive subroutine start(self, x, lower, upper, width, max_evaluations, seed, journal, &
      options, stat, errmsg, lower_limits, upper_limits, cases)
    class(zosah_solver), intent(inout) :: self
    type(zosah_option), intent(in), optional :: cases(:)
    real(real64), intent(in) :: x(:)
    real(real64), intent(in), optional :: lower(:), upper(:), lower_limits(:), upper_limits(:)
    integer, intent(in), optional :: width, max_evaluations, seed
    character(*), intent(in), optional :: journal
    type(zosah_option), intent(in), optional :: options(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: handle
    integer(c_int) :: status

    call release(self)
    call gather(handle, status, lower, upper, width=width, max_evaluations=max_evaluations, &
      seed=seed, journal=journal, options=options, lower_limits=lower_limits, &
      upper_limits=upper_limits, cases=cases)
    if (status == zosah_ok) status = c_solver_new(size(x, kind=c_size_t), x, handle, self%handle)
    call c_options_free(handle)
    call settle(status, stat, errmsg)
  end subroutine

  ! Gets the next points, one a column: none while the solver waits. False once the run has ended.
  ! With cases, `which` has the case of each, and a column begins with the variables of that case.
  recursive logical function ask(self, ids, x, most, stat, errmsg, which)
    class(zosah_solver), intent(in) :: self
    integer, allocatable, intent(out), optional :: which(:)
    integer(int64), allocatable, intent(out) :: ids(:)
    real(real64), allocatable, intent(out) :: x(:, :)
    integer, intent(in), optional :: most
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: address
    type(c_batch), pointer :: batch
    integer(c_int64_t), pointer :: lent_ids(:)
    real(c_double), pointer :: points(:, :)
    integer(c_size_t) :: limit

    limit = 0
    if (present(most)) limit = most
    call settle(min(c_ask(self%handle, limit, address), 0_c_int), stat, errmsg)
    ask = c_associated(address)
    if (.not. ask) return
    call c_f_pointer(address, batch)
    allocate (ids(batch%count), x(batch%n, batch%count))
    if (batch%count > 0) then
      call c_f_pointer(batch%x, points, shape(x, c_size_t))
      x(:, :) = points
      call c_f_pointer(batch%ids, lent_ids, [batch%count])
      ids(:) = lent_ids
    end if
    if (present(which)) which = indices(batch%cases, merge(batch%count, 0_c_size_t, &
      c_associated(batch%cases)))
    call c_batch_free(address)
  end function

  recursive subroutine tell(self, id, f, stat, errmsg)
    class(zosah_solver), intent(in) :: self
    integer(int64), intent(in) :: id
    real(real64), intent(in) :: f
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call settle(c_tell(self%handle, id, f), stat, errmsg)
  end subroutine

  ! For a solver with the option residuals.
  recursive subroutine tell_residuals(self, id, r, stat, errmsg)
    class(zosah_solver), intent(in) :: self
    integer(int64), intent(in) :: id
    real(real64), intent(in) :: r(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call settle(c_tell_residuals(self%handle, id, size(r, kind=c_size_t), r), stat, errmsg)
  end subroutine

  ! For a solver with limits: the value, and the limited numbers.
  recursive subroutine tell_limited_value(self, id, f, c, stat, errmsg)
    class(zosah_solver), intent(in) :: self
    integer(int64), intent(in) :: id
    real(real64), intent(in) :: f, c(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call tell_limited_vector(self, id, [f], c, stat, errmsg)
  end subroutine

  ! The same with the residuals of a fit, or the terms to reduce. Without limits, leave out `c`.
  recursive subroutine tell_limited_vector(self, id, f, c, stat, errmsg)
    class(zosah_solver), intent(in) :: self
    integer(int64), intent(in) :: id
    real(real64), intent(in) :: f(:)
    real(real64), intent(in), optional :: c(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int) :: status
    if (present(c)) then
      status = c_tell_design(self%handle, id, size(f, kind=c_size_t), f, size(c, kind=c_size_t), c)
    else
      status = c_tell_design(self%handle, id, size(f, kind=c_size_t), f, 0_c_size_t, f)
    end if
    call settle(status, stat, errmsg)
  end subroutine

  recursive subroutine tell_failure(self, id, reason, stat, errmsg)
    class(zosah_solver), intent(in) :: self
    integer(int64), intent(in) :: id
    character(*), intent(in) :: reason
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call settle(c_tell_failure(self%handle, id, trim(reason)//c_null_char), stat, errmsg)
  end subroutine

  recursive subroutine report_so_far(self, report, stat, errmsg)
    class(zosah_solver), intent(in) :: self
    type(zosah_report), intent(out) :: report
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: address
    call settle(c_solver_report(self%handle, address), stat, errmsg)
    call take_report(address, report)
  end subroutine

  ! Ends the run if it goes on, and closes its journal and trace.
  recursive subroutine finish(self, report, stat, errmsg)
    class(zosah_solver), intent(in) :: self
    type(zosah_report), intent(out) :: report
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: address
    call settle(c_finish(self%handle, address), stat, errmsg)
    call take_report(address, report)
  end subroutine

  recursive subroutine release(self)
    type(zosah_solver), intent(inout) :: self
    call c_solver_free(self%handle)
    self%handle = c_null_ptr
  end subroutine

  subroutine refuse_copy(self, original)
    class(zosah_solver), intent(inout) :: self
    class(zosah_solver), intent(in) :: original
    if (c_associated(original%handle)) error stop 'zosah: a solver cannot be copied'
    call release(self)
  end subroutine

  ! Makes the C options from whichever arguments are present.
  recursive subroutine gather(handle, status, lower, upper, workers, width, max_evaluations, &
      seed, journal, options, lower_limits, upper_limits, cases)
    type(c_ptr), intent(out) :: handle
    integer(c_int), intent(out) :: status
    real(real64), intent(in), optional :: lower(:), upper(:), lower_limits(:), upper_limits(:)
    integer, intent(in), optional :: workers, width, max_evaluations, seed
    character(*), intent(in), optional :: journal
    type(zosah_option), intent(in), optional :: options(:), cases(:)

    status = c_options_new(c_null_ptr, handle)
    call apply(zosah_option('one_based', .true.))
    if (present(lower)) call apply(zosah_option('lower', lower))
    if (present(upper)) call apply(zosah_option('upper', upper))
    if (present(lower_limits)) call apply(zosah_option('lower_limits', lower_limits))
    if (present(upper_limits)) call apply(zosah_option('upper_limits', upper_limits))
    if (present(workers)) call apply(zosah_option('workers', workers))
    if (present(width)) call apply(zosah_option('width', width))
    if (present(max_evaluations)) call apply(zosah_option('max_evaluations', max_evaluations))
    if (present(seed)) call apply(zosah_option('seed', seed))
    if (present(journal)) call apply(zosah_option('journal', journal))
    if (present(cases)) call apply_all(cases)
    if (present(options)) call apply_all(options)

  contains

    recursive subroutine apply_all(list)
      type(zosah_option), intent(in) :: list(:)
      integer :: i
      do i = 1, size(list)
        call apply(list(i))
      end do
    end subroutine

    recursive subroutine apply(option)
      type(zosah_option), intent(in) :: option
      character(len(option%name) + 1) :: name
      if (status /= zosah_ok) return
      if (allocated(option%seen)) then
        status = add(handle, option)
        return
      end if
      name = trim(option%name)//c_null_char
      if (allocated(option%count)) status = c_set_integer(handle, name, option%count)
      if (allocated(option%number)) status = c_set_real(handle, name, option%number)
      if (allocated(option%text)) status = c_set_text(handle, name, option%text//c_null_char)
      if (allocated(option%variable)) then
        status = c_set_catalogue(handle, int(option%variable - 1, c_size_t), &
          size(option%array, kind=c_size_t), option%array)
      else if (allocated(option%array)) then
        status = c_set_array(handle, name, size(option%array, kind=c_size_t), option%array)
      end if
    end subroutine
  end subroutine

  ! Adds a case or a field to the C options.
  recursive integer(c_int) function add(handle, option)
    type(c_ptr), intent(in) :: handle
    type(zosah_option), intent(in) :: option
    integer(c_size_t) :: count, length

    count = size(option%seen, kind=c_size_t)
    length = 0
    if (allocated(option%array)) length = size(option%array, kind=c_size_t)
    ! C sees only the size, by which a transposed matrix would pass.
    if (allocated(option%array) .and. option%count /= count) then
      add = wrong_shape
      return
    end if
    select case (option%name)
    case ('kernel')
      add = c_add_kernel_field(handle, count, option%seen, length, option%array, &
        size(option%lengths, kind=c_size_t), option%lengths, option%text//c_null_char)
    case ('covariance')
      add = c_add_covariance_field(handle, count, option%seen, length, option%array)
    case ('ensemble')
      add = c_add_ensemble_field(handle, count, option%seen, length, option%array)
    case default
      add = c_add_case(handle, option%text//c_null_char, int(option%count, c_size_t), count, &
        option%seen)
    end select
  end function

  ! Copies a C report, if there is one, and frees it.
  recursive subroutine take_report(address, report)
    type(c_ptr), intent(in) :: address
    type(zosah_report), intent(inout) :: report
    type(c_report), pointer :: c

    if (.not. c_associated(address)) return
    call c_f_pointer(address, c)
    report = zosah_report(f=c%f, f_error=c%f_error, &
      stop_value=c%stop_value, stop_threshold=c%stop_threshold, &
      utilisation=c%utilisation, seconds=c%seconds, success=logical(c%success), &
      evaluations=c%evaluations, failures=c%failures, resumed=c%resumed, rounds=c%rounds, &
      steps=c%steps, cache_hits=c%cache_hits, steals=c%steals, width=int(c%width), &
      feasible=logical(c%feasible), violation=c%violation, starts=c%starts, &
      may_have_missed=logical(c%may_have_missed), late=c%late, abandoned=c%abandoned, &
      waited=c%waited, gain_left=c%gain_left)
    report%x = reals(c%x, c%n)
    report%history_x = reshape(reals(c%history_x, c%n*c%history_count), [c%n, c%history_count])
    report%history_f = reals(c%history_f, c%history_count)
    report%history_violations = reals(c%history_violations, c%history_count)
    report%terms = reals(c%terms, c%term_count)
    call copy_text(c%stop_name, report%stop)
    call copy_text(c%message, report%message)
    call copy_text(c%notes, report%notes)
    report%idle_variables = indices(c%idle_variables, c%idle_count)
    if (c_associated(c%fit)) call copy_fit(c%fit, c%n, report%fit)
    if (c_associated(c%limits)) call copy_limits(c%limits, report%limits)
    call copy_minima(c, report%minima)
    call copy_results(c, report%results)
    call c_report_free(address)
  end subroutine

  recursive subroutine copy_results(report, results)
    type(c_report), intent(in) :: report
    type(zosah_named), allocatable, intent(out) :: results(:)
    type(c_named), pointer :: c(:)
    integer :: i

    allocate (results(report%result_count))
    call c_f_pointer(report%results, c, [size(results)])
    do i = 1, size(results)
      call copy_text(c(i)%name, results(i)%name)
      results(i)%values = reals(c(i)%values, c(i)%count)
    end do
  end subroutine

  ! The numbers of a result that goes by name, such as 'intervals'. zosah.h lists them.
  recursive function named_result(self, name) result(values)
    class(zosah_report), intent(in) :: self
    character(*), intent(in) :: name
    real(real64), allocatable :: values(:)
    integer :: i

    allocate (values(0))
    if (.not. allocated(self%results)) return
    do i = 1, size(self%results)
      if (self%results(i)%name /= name) cycle
      values = self%results(i)%values
      return
    end do
    write (error_unit, '(3a)') 'zosah: ', name, ' is not a result'
    error stop 1
  end function

  recursive subroutine copy_minima(report, minima)
    type(c_report), intent(in) :: report
    type(zosah_minimum), allocatable, intent(out) :: minima(:)
    type(c_minimum), pointer :: c(:)
    integer :: i

    allocate (minima(report%minimum_count))
    if (size(minima) > 0) call c_f_pointer(report%minima, c, [size(minima)])
    do i = 1, size(minima)
      minima(i) = zosah_minimum(reals(c(i)%x, report%n), c(i)%f, c(i)%violation, c(i)%count, &
        logical(c(i)%checked))
    end do
  end subroutine

  recursive subroutine copy_limits(address, limits)
    type(c_ptr), intent(in) :: address
    type(zosah_limits), allocatable, intent(out) :: limits
    type(c_limits), pointer :: c

    call c_f_pointer(address, c)
    allocate (limits)
    limits%values = reals(c%values, c%k)
    limits%violations = reals(c%violations, c%k)
    limits%tolerances = reals(c%tolerances, c%k)
    limits%multipliers = reals(c%multipliers, c%k)
    limits%active = switches(c%active, c%k)
    limits%conflicting = switches(c%conflicting, c%k)
  end subroutine

  recursive subroutine copy_fit(address, n, fit)
    type(c_ptr), intent(in) :: address
    integer(c_size_t), intent(in) :: n
    type(zosah_fit), allocatable, intent(out) :: fit
    type(c_fit), pointer :: c
    real(c_double), pointer :: rows(:, :)

    call c_f_pointer(address, c)
    allocate (fit)
    fit%residuals = reals(c%residuals, c%m)
    fit%standard_errors = reals(c%standard_errors, n)
    fit%undetermined = indices(c%undetermined, c%undetermined_count)
    fit%groups = indices(c%groups, c%undetermined_count)
    fit%on_bound = indices(c%on_bound, c%on_bound_count)
    fit%degrees_of_freedom = int(c%degrees_of_freedom)
    fit%absolute_errors = c%absolute_errors
    fit%has_uncertainty = c%has_uncertainty
    if (.not. c_associated(c%covariance)) return
    call c_f_pointer(c%covariance, rows, [n, n])
    allocate (fit%covariance, source=rows)
    call c_f_pointer(c%correlations, rows, [n, n])
    allocate (fit%correlations, source=rows)
    ! Through pointers, since a copy of so large a matrix might not fit on the stack.
    call c_f_pointer(c%jacobian, rows, [n, c%m])
    allocate (fit%jacobian(c%m, n))
    call transpose_into(fit%jacobian, rows)
  end subroutine

  pure subroutine transpose_into(columns, rows)
    real(real64), intent(out) :: columns(:, :)
    real(real64), intent(in) :: rows(:, :)
    columns = transpose(rows)
  end subroutine

  recursive subroutine settle(status, stat, errmsg)
    integer(c_int), intent(in) :: status
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(:), allocatable :: message

    if (present(stat)) stat = merge(zosah_error_input, int(status), status == wrong_shape)
    if (status == zosah_ok) return
    call copy_text(c_last_error(), message)
    if (status == wrong_shape) message = 'the matrix of a field does not suit its variables: &
      &coordinates have a column for each, and a covariance or an ensemble a row'
    if (present(errmsg)) errmsg = message
    if (present(stat)) return
    write (error_unit, '(2a)') 'zosah: ', message
    error stop 1
  end subroutine

  pure type(zosah_option) function int64_option(name, value) result(option)
    character(*), intent(in) :: name
    integer(int64), intent(in) :: value
    option%name = name
    option%count = value
  end function

  pure type(zosah_option) function int32_option(name, value) result(option)
    character(*), intent(in) :: name
    integer(int32), intent(in) :: value
    option = int64_option(name, int(value, int64))
  end function

  pure type(zosah_option) function logical_option(name, value) result(option)
    character(*), intent(in) :: name
    logical, intent(in) :: value
    option = int64_option(name, merge(1_int64, 0_int64, value))
  end function

  pure type(zosah_option) function real64_option(name, value) result(option)
    character(*), intent(in) :: name
    real(real64), intent(in) :: value
    option%name = name
    option%number = value
  end function

  pure type(zosah_option) function real32_option(name, value) result(option)
    character(*), intent(in) :: name
    real(real32), intent(in) :: value
    option = real64_option(name, real(value, real64))
  end function

  pure type(zosah_option) function text_option(name, value) result(option)
    character(*), intent(in) :: name, value
    option%name = name
    option%text = trim(value)
  end function

  pure type(zosah_option) function array_option(name, values) result(option)
    character(*), intent(in) :: name
    real(real64), intent(in) :: values(:)
    option%name = name
    allocate (option%array, source=values)
  end function

  pure type(zosah_option) function logicals_option(name, values) result(option)
    character(*), intent(in) :: name
    logical, intent(in) :: values(:)
    option = array_option(name, merge(1.0_real64, 0.0_real64, values))
  end function

  pure type(zosah_option) function integers_option(name, values) result(option)
    character(*), intent(in) :: name
    integer, intent(in) :: values(:)
    option = array_option(name, real(values, real64))
  end function

  ! The option that lets x(variable) take only these values, in any order.
  pure type(zosah_option) function zosah_catalogue(variable, values) result(option)
    integer, intent(in) :: variable
    real(real64), intent(in) :: values(:)
    option = array_option('catalogue', values)
    option%variable = variable
  end function

  ! A case that gives `m` residuals or terms, or one value, and sees these variables, or all of them.
  pure type(zosah_option) function zosah_case(name, m, variables) result(option)
    character(*), intent(in) :: name
    integer, intent(in), optional :: m, variables(:)
    option = text_option('case', name)
    option%count = 1
    if (present(m)) option%count = m
    allocate (option%seen(0))
    if (present(variables)) option%seen = variables - 1
  end function

  ! A field of these variables, or of the first ones. coordinates(:, i) is the place of the i-th, and
  ! `lengths` has a number for each axis. `kernel` is 'exponential', the default, or 'gaussian'.
  pure type(zosah_option) function zosah_kernel_field(coordinates, lengths, kernel, variables) &
      result(option)
    real(real64), intent(in) :: coordinates(:, :), lengths(:)
    character(*), intent(in), optional :: kernel
    integer, intent(in), optional :: variables(:)
    option = field_option('kernel', coordinates, size(coordinates, 2), variables)
    allocate (option%lengths, source=lengths)
    option%text = 'exponential'
    if (present(kernel)) option%text = trim(kernel)
  end function

  ! The same from their covariance.
  pure type(zosah_option) function zosah_covariance_field(covariance, variables) result(option)
    real(real64), intent(in) :: covariance(:, :)
    integer, intent(in), optional :: variables(:)
    option = field_option('covariance', covariance, size(covariance, 1), variables)
  end function

  ! The same from draws of them, one a column.
  pure type(zosah_option) function zosah_ensemble_field(ensemble, variables) result(option)
    real(real64), intent(in) :: ensemble(:, :)
    integer, intent(in), optional :: variables(:)
    option = field_option('ensemble', ensemble, size(ensemble, 1), variables)
  end function

  pure type(zosah_option) function field_option(name, values, count, variables) result(option)
    character(*), intent(in) :: name
    real(real64), intent(in) :: values(:, :)
    integer, intent(in) :: count
    integer, intent(in), optional :: variables(:)
    integer :: i
    option = matrix_option(name, values)
    if (present(variables)) then
      option%seen = variables - 1
    else
      option%seen = [(i, i=0, count - 1)]
    end if
    option%count = count
  end function

  ! For known_x, with one point a column.
  pure type(zosah_option) function matrix_option(name, values) result(option)
    character(*), intent(in) :: name
    real(real64), intent(in) :: values(:, :)
    option = array_option(name, reshape(values, [size(values)]))
  end function
end module
