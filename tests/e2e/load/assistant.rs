//! A reply costs in proportion to its text, and a tool that hangs holds up no other.

use serde_json::json;

use crate::harness::{Member, RICH, Stack, Step, ToolServer, eventually, text_of};

#[tokio::test]
async fn a_huge_list_is_stored_at_about_the_size_of_its_text() {
    let stack = Stack::start().await;
    let list = "- a\n".repeat(50_000);
    stack.model.on("List", [Step::text(&list), Step::text("\nDone."), Step::finish()]);
    let chat = stack.chat_as("ana").await;
    chat.ask("List").await;
    let blocks = chat.history(RICH).await[1]["blocks"].take();
    assert!(blocks[0]["children"][0]["code"] == list);
    assert_eq!(blocks[1]["children"][0]["inline"][0]["raw"], "Done.");
    assert!(blocks.to_string().len() < 2 * list.len());

    chat.ask("Again").await;
    assert!(
        stack.model.calls("Again")[0].messages().iter().any(|it| it["content"] == format!("{list}\nDone."))
    );
}

#[tokio::test]
async fn calls_that_hang_hold_up_no_other_tool_of_their_server() {
    const HUNG: usize = 20;
    let tools = ToolServer::start();
    let tool = |name| json!({"name": name, "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": true}});
    tools.add(tool("hang"), |_, _| std::future::pending());
    tools.add(tool("quick"), |_, _| async { ToolServer::saying(json!("here")) });
    let stack = Stack::with().assistant(&tools.table("shop")).start().await;
    stack.offers_tools().await;

    let ana = stack.member("ana").await;
    for n in 0..HUNG {
        let prompt = format!("Hang {n}");
        stack.model.on(&prompt, [Step::call("hang", json!({})), Step::finish()]);
        ana.new_chat().await.send(&prompt).await;
    }
    eventually("the calls to hang", async || tools.calls("hang").len() == HUNG).await;

    stack.model.on("Quick", [Step::call("quick", json!({})), Step::finish()]);
    stack.model.on("Quick", [Step::text("Found."), Step::finish()]);
    let ben = Member::new(stack.url(), "ben", &stack.token(&["ben", "--org", "other"]).await);
    assert_eq!(text_of(&ben.new_chat().await.ask("Quick").await), "Found.");
    assert_eq!(tools.calls("quick").len(), 1);
}
