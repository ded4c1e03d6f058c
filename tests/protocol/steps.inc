/* STEP(name, ...) is left out with -DWITHOUT=name. scripts/check-protocol expects each of those models to fail.
 *
 * Nobody waits, and no thread wakes by a time-out, so a lost wake-up leaves work undone for good. Memory is sequentially
 * consistent here, as are the accesses on which the wake-ups rest; ThreadSanitizer checks the weaker ones.
 */
#ifndef WITHOUT
#define WITHOUT nothing
#endif
#define HAS(name) (WITHOUT != name)
#define STEP(name, code) if :: HAS(name) -> code :: else fi
