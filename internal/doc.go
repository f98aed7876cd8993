// Package internal holds only the tests of how the packages below it may
// depend on one another.
package internal
