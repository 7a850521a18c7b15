//! Reading the responses of the services behind the gateway.

use std::any::type_name;

use tonic::Status;

/// A message field that the service always sets. Its absence is an internal error, and never a default value.
pub fn required<T>(field: Option<T>) -> Result<T, Status> {
    field.ok_or_else(|| Status::internal(format!("a response lacks its {}", type_name::<T>())))
}
