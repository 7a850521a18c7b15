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

#[cfg(test)]
mod tests {
    use super::{Role::*, *};

    /// `ana` is the only owner.
    fn participants() -> [Participant; 3] {
        [("ana", Owner), ("bob", Member), ("cy", Invited)].map(|(member, role)| Participant {
            member: member.into(),
            role: role.into(),
            ..Default::default()
        })
    }

    #[test]
    fn owners_change_the_roles_of_others_and_an_invited_member_only_accepts() {
        for (caller, target, role, expected) in [
            ("ana", "bob", Owner, "Ok(())"),
            ("ana", "dee", Invited, "Ok(())"),
            ("cy", "cy", Member, "Ok(())"),
            ("cy", "cy", Owner, "Err(OwnRole)"),
            ("ana", "ana", Member, "Err(OwnRole)"),
            ("bob", "cy", Member, "Err(NotOwner)"),
            ("cy", "bob", Invited, "Err(NotAccepted)"),
            ("dee", "bob", Owner, "Err(NoAccess)"),
        ] {
            assert_eq!(format!("{:?}", check_change(&participants(), caller, target, role)), expected);
        }
    }

    #[test]
    fn owners_remove_others_and_anybody_but_the_last_owner_may_leave() {
        for (caller, target, expected) in [
            ("ana", "bob", "Ok(())"),
            ("bob", "bob", "Ok(())"),
            ("cy", "cy", "Ok(())"),
            ("bob", "cy", "Err(NotOwner)"),
            ("ana", "ana", "Err(LastOwner)"),
            ("ana", "dee", "Err(NoSuchParticipant)"),
        ] {
            assert_eq!(format!("{:?}", check_removal(&participants(), caller, target)), expected);
        }
    }
}
