//! What a backup holds, and what `backup` and `restore` refuse.

use std::{fs, os::unix::fs::PermissionsExt, path::PathBuf};

use serde_json::json;

use super::{DATA, Ran, command, reconfigure, refusal, run, tree, upload};
use crate::{
    asks::{all, ask},
    files::site::png,
    harness::Stack,
    search,
};

fn object_in(stack: &Stack, folder: &str) -> PathBuf {
    tree(&stack.folder().join(folder).join("files/liaison-objects")).remove(0)
}

fn names_in(stack: &Stack, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(stack.folder().join(folder)).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[tokio::test]
async fn a_backup_under_load_is_private_and_of_one_moment() {
    let mut stack = Stack::with().embedded().start().await;
    let (ana, agent) = (stack.member("ana").await, stack.key("ana", &[]).await);
    let file = upload(&ana, &png(11 << 20)).await;
    ask(&agent, json!({})).await;
    let chat = ana.new_chat().await;
    chat.ask("The boiler").await;
    let load = async {
        for _ in 0..60 {
            ask(&agent, json!({})).await;
        }
    };
    let (backup, ()) = tokio::join!(run(&stack, &["backup", "monday/"]), load);
    assert!(backup.err.contains("Copying files"));
    backup.succeeded();
    assert_eq!(names_in(&stack, "monday"), ["backup.json", "files", "liaison.db"]);

    stack.kill();
    fs::remove_dir_all(stack.folder().join(DATA)).unwrap();
    stack.run(&["restore", "monday"]).await;
    for path in ["monday", DATA].iter().flat_map(|folder| tree(&stack.folder().join(folder))) {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{}", path.display());
    }
    stack.restart().await;
    assert!(file.bytes().await == png(11 << 20));
    let messages = all(&agent, "/v2/messages?limit=100").await;
    assert!(!messages.is_empty() && messages.iter().all(|ask| ask["status"] == "cancelled"));
    assert_eq!(all(&agent, "/v2/events?limit=100").await.len(), 2 * messages.len());
    assert_eq!(search::conversation_ids(&ana, "boiler").await, [chat.id]);
    assert_eq!(search::titles(&ana, "q=deploy").await.len(), messages.len());
}

#[tokio::test]
async fn nothing_is_overwritten() {
    let mut stack = Stack::with().embedded().start().await;
    let chat = stack.chat_as("ana").await;
    stack.run(&["backup", "monday"]).await;
    chat.ask("later").await;
    run(&stack, &["backup", "monday"]).await.failed(2, "exists already");
    run(&stack, &["backup", "no/such/place"]).await.failed(2, "does not exist");
    run(&stack, &["backup", "tuesday", "--data-dir", "typo"]).await.failed(2, "cannot find");
    run(&stack, &["restore", "monday"]).await.failed(2, "a server or another command is using");
    stack.kill();
    run(&stack, &["restore", "monday"]).await.failed(2, "holds data already (liaison.db)");
    stack.restart().await;
    assert_eq!(chat.texts().await, ["later", "You said: later"]);
}

#[tokio::test]
async fn a_backup_that_is_not_whole_restores_nothing() {
    let stack = Stack::with().embedded().start().await;
    upload(&stack.member("ana").await, &png(100)).await;
    stack.run(&["backup", "monday"]).await;
    let restore = async || run(&stack, &["restore", "monday", "--data-dir", "new"]).await;
    let (object, backup) = (object_in(&stack, "monday"), stack.folder().join("monday"));
    for (path, is_removed, code, because) in [
        (backup.join("backup.json"), true, 2, "is not a whole backup"),
        (backup.join("backup.json"), false, 2, "backup.json is damaged"),
        (backup.join("liaison.db"), false, 3, "liaison.db does not have the checksum"),
        (object.clone(), true, 3, "it has 0 of its 1 files"),
        (object, false, 3, "files do not have the checksum"),
    ] {
        let whole = fs::read(&path).unwrap();
        if is_removed { fs::remove_file(&path) } else { fs::write(&path, &whole[..whole.len() / 2]) }
            .unwrap();
        restore().await.failed(code, because);
        assert!(tree(&stack.folder().join("new")).iter().all(|path| !path.is_file()), "{because}");
        fs::write(path, whole).unwrap();
    }
    assert!(refusal(&stack, &["--data-dir", "new"]).await.contains("a restore that did not finish"));
    restore().await.succeeded();
    assert_eq!(names_in(&stack, "new"), ["files", "liaison.db"]);
}

#[tokio::test]
async fn files_with_no_database_start_no_new_installation_and_can_be_restored_over() {
    let mut stack = Stack::with().embedded().start().await;
    let ana = stack.member("ana").await;
    let file = upload(&ana, &png(100)).await;
    stack.run(&["backup", "monday"]).await;
    upload(&ana, &png(9)).await;
    stack.run(&["backup", "tuesday"]).await;
    stack.kill();
    let data = stack.folder().join(DATA);
    for name in ["liaison.db", "liaison.db-wal", "liaison.db-shm"] {
        fs::remove_file(data.join(name)).unwrap();
    }
    assert!(refusal(&stack, &[]).await.contains("an installation's uploads (files), and no database"));
    run(&stack, &["token", "create", "ana"]).await.failed(2, "no database");

    run(&stack, &["restore", "monday"]).await.failed(2, "holds data already (files)");
    // What a restore leaves if it is killed between its last two steps.
    fs::create_dir_all(data.join("restore.partial/data")).unwrap();
    fs::write(data.join("restore.partial/data/liaison.db"), "staged").unwrap();
    assert!(refusal(&stack, &[]).await.contains("a restore that did not finish"));
    stack.run(&["restore", "tuesday"]).await;
    stack.restart().await;
    assert_eq!(file.bytes().await, png(100));
}

#[tokio::test]
async fn a_backup_that_fails_leaves_nothing_and_one_that_lacks_a_file_says_so() {
    let stack = Stack::with().embedded().start().await;
    let ana = stack.member("ana").await;
    upload(&ana, &png(4 << 20)).await;
    fs::create_dir(stack.folder().join("backups")).unwrap();
    // A limit on the size of files stands for a disk that fills up.
    let script = "trap '' XFSZ; ulimit -f 3000; liaison backup backups/monday 2>&1 || echo exit $?";
    let printed = super::recipes::shell(&stack, script, &[]).await;
    assert!(printed.contains("cannot copy the files") && printed.ends_with("exit 3\n"), "{printed}");
    assert!(names_in(&stack, "backups").is_empty());

    let lost = object_in(&stack, DATA);
    let kept = upload(&ana, &png(9)).await;
    fs::remove_file(&lost).unwrap();
    let backup = run(&stack, &["backup", "backups/monday"]).await;
    let name = lost.file_stem().unwrap().to_str().unwrap();
    assert!(
        backup.err.contains(&format!("the bytes of the file {name} are not"))
            && !backup.err.contains(&kept.id)
    );
    backup.succeeded();
    stack.run(&["restore", "backups/monday", "--data-dir", "new"]).await;
}

#[tokio::test]
async fn files_that_are_kept_elsewhere_are_not_passed_over() {
    let mut stack = Stack::with().embedded().start().await;
    let url = |name: &str| format!("file://{}", stack.folder().join(name).display());
    let (old, new) = (url("old"), url("new"));
    reconfigure(&stack, |config| format!("storage_url = '{old}'\n{config}"));
    stack.restart().await;
    let file = upload(&stack.member("ana").await, &png(100)).await;
    for args in [&["backup", "monday"][..], &["member", "erase", "ana", "--yes"]] {
        let mut without_file = command(&stack, args);
        without_file.env_remove("LIAISON_CONFIG");
        Ran::of(without_file, "").await.failed(2, "give the server's --storage-url");
    }

    stack.run(&["backup", "monday"]).await;
    stack.kill();
    fs::remove_dir_all(stack.folder().join(DATA)).unwrap();
    let object = object_in(&stack, "monday");
    fs::write(&object, png(50)).unwrap();
    run(&stack, &["restore", "monday"]).await.failed(3, "the backup is damaged");
    let kept = tree(&stack.folder().join("old/liaison-objects")).remove(0);
    assert_eq!(fs::read(kept).unwrap(), png(100), "good bytes are not overwritten with damaged ones");
    fs::write(object, png(100)).unwrap();

    reconfigure(&stack, |config| config.replace(&old, &new));
    stack.run(&["restore", "monday"]).await;
    stack.restart().await;
    assert_eq!(file.bytes().await, png(100));
}
