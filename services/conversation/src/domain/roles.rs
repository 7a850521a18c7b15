//! Who may do what in a conversation.

use liaison_proto::conversation::{Participant, Role};

use crate::{
    error::{Error, Result},
    limits,
};

/// Checks that `held` is `needed` or better.
pub fn require(held: Option<Role>, needed: Role) -> Result<()> {
    match (held, needed) {
        (None, _) => Err(Error::NoAccess),
        (Some(held), _) if held >= needed => Ok(()),
        (Some(Role::Invited), _) => Err(Error::NotAccepted),
        _ => Err(Error::NotOwner),
    }
}

pub fn role_of(participants: &[Participant], member: &str) -> Option<Role> {
    participants.iter().find(|participant| participant.member == member).map(Participant::role)
}

/// Nobody demotes themselves, so this can never leave a conversation without an owner.
pub fn check_change(participants: &[Participant], caller: &str, target: &str, role: Role) -> Result<()> {
    let held = role_of(participants, caller);
    if caller == target {
        let accepts = held == Some(Role::Invited) && role == Role::Member;
        return if accepts { Ok(()) } else { Err(Error::OwnRole) };
    }
    require(held, Role::Owner)?;
    if participants.len() >= limits::PARTICIPANTS && role_of(participants, target).is_none() {
        return Err(Error::TooManyParticipants);
    }
    Ok(())
}

pub fn check_removal(participants: &[Participant], caller: &str, target: &str) -> Result<()> {
    if caller != target {
        require(role_of(participants, caller), Role::Owner)?;
    }
    role_of(participants, target).ok_or(Error::NoSuchParticipant)?;
    let owner_remains =
        participants.iter().any(|other| other.role() == Role::Owner && other.member != target);
    if owner_remains { Ok(()) } else { Err(Error::LastOwner) }
}
