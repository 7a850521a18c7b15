//! Whom an invitation is for. Liaison has no list of an org's members, and knows only those whom it has seen.

use crate::error::{Error, Result};

/// Whether text reads as a person's name. Nothing else is looked up as one, so that nobody gets the invitations for an
/// id such as an e-mail address by taking it as their name.
pub fn could_be_name(text: &str) -> bool {
    !text.contains(|c: char| c.is_ascii() && !c.is_ascii_alphabetic() && !" '-.,()".contains(c))
}

/// The member that `who` means, if it is no known id. `namesakes` are the known members with that name.
pub fn invitee(who: &str, mut namesakes: Vec<String>) -> Result<String> {
    let refuse =
        |reason, message: &str| Err(Error::Invalid { field: "member", reason, message: message.into() });
    match namesakes.pop() {
        Some(member) if namesakes.is_empty() => Ok(member),
        Some(_) => refuse("ambiguous_name", "Several members have that name. Invite one by their id."),
        None if could_be_name(who) && who.contains(char::is_whitespace) => refuse(
            "unknown_name",
            "Nobody with that name has used the chat yet. Check the spelling, or invite them by their id.",
        ),
        None => Ok(who.into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_means_its_one_bearer_and_an_unseen_id_means_itself() {
        let invited =
            |who, namesakes: &[&str]| match invitee(who, namesakes.iter().map(|&it| it.into()).collect()) {
                Err(Error::Invalid { reason, .. }) => reason.to_owned(),
                other => other.unwrap(),
            };
        assert_eq!(invited("Zoë O'Neil", &["u7"]), "u7");
        assert_eq!(invited("Zoë O'Neil", &["u7", "u8"]), "ambiguous_name");
        assert_eq!(invited("Zoë O'Neil", &[]), "unknown_name");
        for id in ["zoe", "auth0|42", "CN=Zoe Neil"] {
            assert_eq!(invited(id, &[]), id);
        }
    }

    #[test]
    fn an_address_or_a_number_is_never_a_name() {
        assert_eq!(
            ["李 明", "ceo@shop.example", "10442", "a|b"].map(could_be_name),
            [true, false, false, false]
        );
    }
}
