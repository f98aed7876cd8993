// Package fault defines the errors that agents and owners are shown.
package fault

import (
	"errors"
	"fmt"
)

// A Code tells a program what kind of refusal it got. Codes are public.
type Code string

// The codes.
const (
	UnsupportedEnvironment      Code = "UNSUPPORTED_ENVIRONMENT"
	UnsupportedPluginTransition Code = "UNSUPPORTED_PLUGIN_TRANSITION"
	Unauthenticated             Code = "UNAUTHENTICATED"
	SessionSuspended            Code = "SESSION_SUSPENDED"
	ScopeDenied                 Code = "SCOPE_DENIED"
	ApprovalRequired            Code = "APPROVAL_REQUIRED"
	ApprovalExpired             Code = "APPROVAL_EXPIRED"
	ApprovalRevoked             Code = "APPROVAL_REVOKED"
	IntentStale                 Code = "INTENT_STALE"
	PreconditionUnavailable     Code = "PRECONDITION_UNAVAILABLE"
	TargetBusy                  Code = "TARGET_BUSY"
	TargetBlockedUnknown        Code = "TARGET_BLOCKED_UNKNOWN"
	IdempotencyConflict         Code = "IDEMPOTENCY_CONFLICT"
	BackupNotReady              Code = "BACKUP_NOT_READY"
	DispatchOutcomeUnknown      Code = "DISPATCH_OUTCOME_UNKNOWN"
	VerificationFailed          Code = "VERIFICATION_FAILED"
	VerificationInconclusive    Code = "VERIFICATION_INCONCLUSIVE"
	RecoveryUnsafe              Code = "RECOVERY_UNSAFE"
	ExternalIntervention        Code = "EXTERNAL_INTERVENTION"
	JournalUnavailable          Code = "JOURNAL_UNAVAILABLE"
	ClockUnsafe                 Code = "CLOCK_UNSAFE"
	InvalidIntentDigest         Code = "INVALID_INTENT_DIGEST"
	NotFound                    Code = "NOT_FOUND"
	InvalidRequest              Code = "INVALID_REQUEST"
	RateLimited                 Code = "RATE_LIMITED"
)

// An Error names a thing and what is wrong with it. Its Hint is the way out.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	Hint    string `json:"hint,omitzero"`
}

// New returns an Error with a formatted message.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// WithHint returns a copy of e with a formatted hint.
func (e *Error) WithHint(format string, args ...any) *Error {
	return &Error{Code: e.Code, Message: e.Message, Hint: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Message }

// Is lets [errors.Is] know an Error that has come from another process, or has another hint.
func (e *Error) Is(target error) bool {
	t, ok := target.(*Error)
	return ok && e.Code == t.Code && e.Message == t.Message
}

// From returns err as an Error, or nil for nil. An error that has no code of
// its own means that something GAR relies on did not work.
func From(err error) *Error {
	if err == nil {
		return nil
	}
	if e, ok := errors.AsType[*Error](err); ok {
		return &Error{Code: e.Code, Message: err.Error(), Hint: e.Hint}
	}
	return &Error{Code: PreconditionUnavailable, Message: err.Error()}
}

// Is reports whether err has the given code.
func Is(err error, code Code) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Code == code
}
