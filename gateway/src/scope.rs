//! What a request's extractors and its middleware share: who is calling, and how much memory the request holds.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use axum::http::{Extensions, StatusCode};
use liaison_auth::Credential;

use crate::budget::{self, MemoryBudget, Permit};

pub struct RequestScope {
    budget: MemoryBudget,
    /// The credential and its org.
    caller: OnceLock<(Arc<Credential>, String)>,
    held: Mutex<Option<Permit>>,
}

impl RequestScope {
    pub fn new(budget: MemoryBudget) -> Arc<Self> {
        Arc::new(Self { budget, caller: OnceLock::new(), held: Mutex::default() })
    }

    pub fn of(extensions: &Extensions) -> &Arc<Self> {
        extensions.get().expect("every request is given a scope")
    }

    pub fn record_caller(&self, credential: &Arc<Credential>, org: &str) {
        liaison_platform::context::Context::set_tenant(org);
        self.caller.get_or_init(|| (credential.clone(), org.into()));
    }

    pub fn credential(&self) -> Option<&Credential> {
        self.caller.get().map(|(credential, _)| credential.as_ref())
    }

    /// Callers whose token is not checked yet, as with an answer link, count as one org.
    pub fn take(&self, bytes: usize) -> Option<Permit> {
        self.budget.take(self.caller.get().map_or("", |(_, org)| org), bytes)
    }

    /// Counts the request as `bytes`, in place of what it counted as before, until it is answered.
    pub fn hold(&self, bytes: usize) -> Result<(), (StatusCode, String)> {
        self.release();
        let permit = self.take(bytes).ok_or((StatusCode::SERVICE_UNAVAILABLE, budget::EXHAUSTED.into()))?;
        *self.held.lock().unwrap_or_else(PoisonError::into_inner) = Some(permit);
        Ok(())
    }

    pub fn release(&self) {
        self.held.lock().unwrap_or_else(PoisonError::into_inner).take();
    }
}
