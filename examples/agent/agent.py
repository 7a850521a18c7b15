"""An agent that books rooms, and takes its turns from Liaison over gRPC. See docs/guides/own-agent.md."""

import json
import os
import sys
import threading
import time
from pathlib import Path
from typing import Any

import grpc

# The stubs are generated from the .proto files as they are imported.
sys.path.append(str(Path(__file__).resolve().parents[2] / "proto"))
pb, services = grpc.protos_and_services("liaison/worker/v1alpha1/worker_service.proto")
ops = grpc.protos("liaison/conversation/v1/operation.proto")

KIND = "inn"
CENTS_A_NIGHT = 12_000
BOOKING = {
    "type": "object",
    "properties": {"nights": {"type": "integer", "minimum": 1, "maximum": 30}},
    "required": ["nights"],
}

stub = services.WorkerServiceStub(
    grpc.insecure_channel(os.environ.get("LIAISON_GRPC", "127.0.0.1:50051"))
)
metadata = [("authorization", f"Bearer {os.environ['LIAISON_TOKEN']}")]


def call(method: str, **fields: Any) -> Any:
    request = getattr(pb, f"{method}Request")(**fields)
    return getattr(stub, method)(
        request, metadata=metadata, timeout=40, wait_for_ready=True
    )


class Attempt:
    """One try at a turn. A turn that parked comes back with the steps that it recorded."""

    def __init__(self, turn: Any) -> None:
        self.turn = turn
        self.outputs = 0

    def run(self) -> None:
        threading.Thread(target=self.renew, daemon=True).start()
        operation = (
            self.turn.steps[0].operations[0] if self.turn.steps else self.propose()
        )
        if operation.ready:
            operation = self.book(operation)
        if not operation.HasField("result"):
            return self.write(park={})
        # Liaison tells the caller what came of a direct request.
        if not self.turn.direct:
            self.say(operation.result.text)
            if operation.result.artifact:
                self.write({"embed": {"artifact": operation.result.artifact}})
        self.write(completion={"settle_artifacts": True})

    def renew(self) -> None:
        """Each call is held for a while, so this needs no pause. The end of the try ends the lease."""
        try:
            while not call("RenewLease", lease=self.turn.lease).stop_requested:
                pass
        except grpc.RpcError:
            pass

    def write(self, *outputs: dict[str, Any], **rest: Any) -> None:
        call(
            "WriteTurn",
            lease=self.turn.lease,
            output_offset=self.outputs,
            outputs=outputs,
            **rest,
        )
        self.outputs += len(outputs)

    def say(self, text: str) -> None:
        """Deltas show the text as it comes, and the block is what is stored."""
        for offset in range(0, len(text), 16):
            self.write(delta={"offset": offset, "text": text[offset : offset + 16]})
        self.write({"block": json.dumps({"type": "plain_text", "text": text})})

    def propose(self) -> Any:
        """A model would choose the call. This takes the first number in the message."""
        words = " ".join(
            json.loads(block).get("text", "") for block in self.turn.input.blocks
        ).split()
        nights = next(
            (int(word) for word in words if word.isdecimal() and len(word) < 9), 1
        )
        self.write({"task": {"id": "rooms", "title": "Looking for a room"}})
        self.say(f"I have a room for {nights} night(s).")
        self.write({"task": {"id": "rooms", "end": {}}})
        booking = {
            "id": "1",
            "capability": "book_room",
            "arguments": json.dumps({"nights": nights}),
        }
        return call(
            "RecordStep", lease=self.turn.lease, index=0, calls=[booking]
        ).step.operations[0]

    def book(self, operation: Any) -> Any:
        granted = call(
            "DispatchOperation", lease=self.turn.lease, operation_id=operation.id
        )
        operation = granted.operation
        if not granted.dispatched:
            return operation
        # These are the arguments that were approved, which a person may have edited.
        nights = int(json.loads(operation.arguments)["nights"])
        if not operation.continuation:
            return request_payment(operation.id, nights * CENTS_A_NIGHT)
        if operation.reply.decision != ops.REPLY_DECISION_APPROVE:
            return finish(operation.id, "FAILED", text="The room was not paid for.")
        document = call(
            "CreateArtifact",
            lease=self.turn.lease,
            idempotency_key=operation.id,
            type="document",
            payload=json.dumps({"markdown": f"# Your booking\n\nNights: {nights}"}),
        )
        return finish(
            operation.id,
            "SUCCEEDED",
            text="It is booked.",
            artifact=document.artifact.uri,
        )


def finish(operation_id: str, status: str, **result: str) -> Any:
    value = ops.OperationStatus.Value(f"OPERATION_STATUS_{status}")
    return call(
        "FinishOperation", operation_id=operation_id, status=value, result=result
    ).operation


def request_payment(operation_id: str, cents: int) -> Any:
    """Lets go of the call, so that the turn can park until the payment is confirmed or runs out."""
    payment = {
        "operation_id": operation_id,
        "payment_request_id": operation_id,
        "amount_minor": cents,
        "currency": "NZD",
        "payee_id": KIND,
        "payee_name": "The Inn",
        "accepted_methods": ["PAYMENT_METHOD_HOSTED_CHECKOUT"],
        "expires_at": {"seconds": int(time.time()) + 3600},
    }
    raised = call(
        "RaiseEvent",
        operation_id=operation_id,
        idempotency_key="pay",
        event={"payment_request": payment},
        suspend_with="paying",
    )
    print(f"Once it is paid for, run: agent.py paid {operation_id}", flush=True)
    return raised.operation


def confirm_payment(operation_id: str) -> None:
    """What a payment provider's webhook would do."""
    ids = {
        "operation_id": operation_id,
        "payment_request_id": operation_id,
        "receipt_id": f"r-{operation_id}",
    }
    event = {"payment_confirmation": ids}
    call("RaiseEvent", operation_id=operation_id, idempotency_key="paid", event=event)


def serve() -> None:
    booking = {
        "name": "book_room",
        "description": "Book a room at the inn.",
        "input_schema": json.dumps(BOOKING),
    }
    call("DeclareCapabilities", kind=KIND, capabilities=[booking])
    while True:
        try:
            for turn in call(
                "LeaseTurns", kind=KIND, max_turns=1, wait={"seconds": 30}
            ).turns:
                Attempt(turn).run()
        except grpc.RpcError as error:
            # The lease runs out, and the turn is offered again.
            print(error, file=sys.stderr)
            time.sleep(1)


if __name__ == "__main__":
    match sys.argv[1:]:
        case []:
            serve()
        case ["paid", operation_id]:
            confirm_payment(operation_id)
        case _:
            sys.exit("usage: agent.py [paid OPERATION]")
