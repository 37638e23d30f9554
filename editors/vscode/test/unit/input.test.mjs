import assert from "node:assert/strict";
import { test } from "node:test";
import {
  EMPTY_INPUT,
  unwanted,
  withAccepted,
  withAttachments,
  withPosted,
  withReturned,
  withSending,
  withText,
  withUnanswered,
} from "../../src/shared/input.ts";

const FILE = { uri: "file:///a", label: "a" };
const message = (messageId, text, attachments = []) => ({ messageId, text, attachments });
const list = (...returned) => ({ sessionId: "s", returned });

function unanswered(text) {
  const sending = withSending(withAttachments(withText(EMPTY_INPUT, text), [FILE]), "id");
  return withUnanswered(withPosted(sending, "id", "s"), "id");
}

test("returned messages stand in the order of typing, whichever comes back first", () => {
  const [first, second, third] = [message(1, "first"), message(2, "second"), message(3, "third")];
  let input = withText(EMPTY_INPUT, "typing");
  for (const step of [list(second), list(second, third), list(first, second, third), list(first, second, third)]) {
    input = withReturned(input, step);
  }
  assert.equal(input.text, "first\n\nsecond\n\nthird\n\ntyping");
});

test("a message that the user has changed is left as it is", () => {
  const changed = withText(withReturned(EMPTY_INPUT, list(message(1, "one"))), "one more");
  const input = withReturned(changed, list(message(1, "one"), message(2, "two")));
  assert.deepEqual([input.text, input.holds.length], ["two\n\none more", 2]);
});

test("a message is unwanted once it is thrown away, but not while it is being sent", () => {
  const returned = list(message(1, "one"));
  const input = withReturned(EMPTY_INPUT, returned);
  assert.deepEqual(unwanted(withSending(input, "id"), returned), []);
  const emptied = withReturned(withText(input, " "), returned);
  assert.deepEqual([emptied.text, unwanted(emptied, returned)], [" ", [1]]);
});

test("a message that was sent again from elsewhere leaves the input, unless the user has changed it", () => {
  const input = withReturned(withText(EMPTY_INPUT, "typing"), list(message(1, "one", [FILE])));
  const replaced = withReturned(input, list());
  assert.deepEqual([replaced.text, replaced.attachments, replaced.holds], ["typing", [], []]);
  assert.equal(withReturned(withText(input, "one more"), list()).text, "one more");
});

test("the same id in another session is another message", () => {
  const input = withReturned(EMPTY_INPUT, list(message(1, "here")));
  assert.equal(withReturned(input, { ...list(message(1, "there")), sessionId: "t" }).text, "here\n\nthere");
});

/** As when a session opens. */
const opened = (input, answer) => withReturned(withAccepted(input, answer), answer);
const accepted = (...returned) => ({ ...list(...returned), accepted: ["id"] });
const COPY = { ...message(4, "go", [FILE]), clientId: "id" };

test("an unanswered prompt that the session lacks stays, beside another message with its text", () => {
  const input = opened(unanswered("go"), list(message(4, "go")));
  assert.deepEqual([input.text, input.attachments, input.unanswered], ["go\n\ngo", [FILE], []]);
});

test("an unanswered prompt that was accepted is where the server says", () => {
  const delivered = opened(unanswered("go"), accepted());
  assert.deepEqual([delivered.text, delivered.attachments], ["", []]);
  const returned = opened(unanswered("go"), accepted(COPY));
  assert.deepEqual([returned.text, returned.attachments, returned.holds.length], ["go", [FILE], 1]);
});

test("an unanswered prompt that the user has changed stands for the server's copy, and an emptied one dismisses it", () => {
  const changed = opened(withText(unanswered("go"), "go on"), accepted(COPY));
  assert.deepEqual([changed.text, changed.holds], ["go on", [{ sessionId: "s", messageId: 4 }]]);
  const emptied = opened(withText(unanswered("go"), ""), accepted(COPY));
  assert.deepEqual([emptied.text, unwanted(emptied, list(COPY))], ["", [4]]);
});

test("an input that version 0.1.0 stored while a prompt was being sent opens", () => {
  const prompt = { id: "id", text: "go", attachments: [], holds: [], posted: { sessionId: "s", afterSeq: 10 } };
  const stored = {
    text: "typing",
    attachments: [],
    holds: [],
    pieces: [],
    taken: [],
    sending: [prompt],
    unconfirmed: [],
  };
  assert.equal(opened(withUnanswered({ ...EMPTY_INPUT, ...stored }, "id"), list()).text, "go\n\ntyping");
});
