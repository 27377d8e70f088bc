//! Locks.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A poisoned lock is still usable: no update here spans a call that can panic.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
