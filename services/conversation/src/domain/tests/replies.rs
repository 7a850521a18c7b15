//! What a run may write: outputs, tasks and embeds.

use liaison_proto::conversation::event::Kind;
use liaison_types::Id;

use super::world::*;
use crate::{
    domain::{
        open_text::OpenText,
        reply::{Embed, text_block},
        run::{Output, TaskChange},
    },
    error::Error,
};

fn task(id: &str, change: TaskChange) -> Vec<Output> {
    vec![Output::Task { id: id.into(), change }]
}

fn start(id: &str) -> Vec<Output> {
    task(id, TaskChange::Start { title: "Searching".into() })
}

/// Each block event, as `shown_seq>block_seq`, or `shown_seq?` while it is provisional.
fn places(world: &World) -> String {
    let place = |event: &Kind| match event {
        Kind::BlockAdded(it) => Some(format!("{}>{}", it.shown_seq, it.block_seq)),
        Kind::BlockAdopted(it) => Some(format!("{}>{}", it.shown_seq, it.block_seq)),
        Kind::ProvisionalBlockAdded(it) => Some(format!("{}?", it.shown_seq)),
        _ => None,
    };
    Vec::from_iter(world.events.iter().filter_map(place)).join(" ")
}

#[test]
fn a_repeated_write_adds_nothing_and_a_gap_is_refused() {
    let mut world = World::running();
    let lease = world.lease();
    world.write_at(lease, 0, text()).unwrap();
    world.write_at(lease, 0, text().into_iter().chain(text()).collect()).unwrap();
    assert_eq!(places(&world), "0>0 1>1");
    assert!(matches!(world.write_at(lease, 3, text()), Err(Error::Invalid { field: "output_offset", .. })));
}

#[test]
fn a_task_starts_once_within_the_limit_and_ends_with_its_run() {
    let mut world = World::running();
    world.write(start("a")).unwrap();
    assert!(world.write(start("a")).is_err());
    assert!(world.write(task("b", TaskChange::Progress { status: "Half".into() })).is_err());
    world.write(start("b")).unwrap();
    world.write(task("b", TaskChange::End)).unwrap();
    assert!(matches!(world.write(start("c")), Err(Error::TooManyTasks(MAX_TASKS))));
    world.end_run(crashed()).unwrap();
    assert_eq!(world.events.iter().filter(|it| matches!(it, Kind::TaskEnded(_))).count(), 2);
}

#[test]
fn provisional_blocks_come_first_and_take_their_place_when_embedded_again_or_at_the_end() {
    let artifact = Some(Id::sorted());
    for (script, expected) in [
        ("provisional text embed text", "0? 1>0 0>1 2>2"),
        ("provisional provisional text", "0? 1>0 0>1"),
        ("text provisional embed", "0>0 1>1"),
    ] {
        let mut world = World::running();
        for step in script.split(' ') {
            let embed =
                Embed { artifact, blocks: vec![text_block("Card")], provisional: step == "provisional" };
            world.write(if step == "text" { text() } else { vec![Output::Embed(embed)] }).unwrap();
        }
        world.end_run(completed()).unwrap();
        assert_eq!(places(&world), expected, "{script}");
    }
}

#[test]
fn after_a_crash_only_a_stopped_reply_keeps_its_open_text_and_only_that_of_its_last_block() {
    for (is_stopped, shown_seq, blocks) in [(true, 1, 2), (true, 0, 1), (false, 1, 1)] {
        let mut world = World::running();
        world.write(text()).unwrap();
        if is_stopped {
            let input = world.turns()[0].input_id;
            world.command(|it| it.cancel(input)).unwrap();
        }
        let message_id = world.run.as_ref().unwrap().reply.as_ref().unwrap().id.to_string();
        let open = OpenText { message_id, shown_seq, blocks: vec![text_block("Half")] };
        let ended = world.command(|it| {
            it.keep_open_text(Some(&open));
            it.end_run(crashed(), &[])
        });
        ended.unwrap();
        assert_eq!(world.events.iter().filter(|it| matches!(it, Kind::BlockAdded(_))).count(), blocks);
    }
}
