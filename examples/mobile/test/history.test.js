import assert from "node:assert/strict";
import { test } from "node:test";

import { source } from "./source.js";

const { changeBetween, losesFiledNote, replay } = await source("notes/book/change");
const edits = await source("notes/book/edits");
const { historyOf, redo, undo, undoable } = await source("notes/book/history");
const { withOnTop } = await source("notes/book/note");
const { renamesBetween } = await source("notes/model/renames");

const NOTES = withOnTop(
  [
    { text: "Rice", label: "Food" },
    { text: "Oats", label: "Food" },
    { text: "Call", label: "People" },
    { text: "Tea" },
  ],
  [],
);
const after = (edit, notes = NOTES) => edit(notes).notes;
const changeBy = (edit, notes = NOTES) => changeBetween(notes, after(edit, notes));

test("a step names what it changed, and can be undone and redone", () => {
  for (const [edit, subject] of [
    [edits.addNote("Milk"), "Milk"],
    [edits.rewordNote("Tea", "Green tea"), "Green tea"],
    [edits.deleteNote("Rice"), "Rice"],
    [edits.fileNote("Tea", "Food"), "Tea"],
    [edits.unfileNote("Rice"), "Rice"],
    [edits.renameLabel("Food", "Meals"), "Food"],
    [edits.removeLabel("Food"), "Food"],
  ]) {
    const done = undoable(edit)(historyOf(NOTES)).history;
    const undone = undo(done);
    assert.match(undone.message, new RegExp(`^Undone: .*“${subject}”`));
    assert.equal(undone.history.notes, NOTES);
    assert.deepEqual(redo(undone.history).history, done);
    assert.deepEqual(undoable(edits.addNote("New"))(undone.history).history.redoSteps, []);
  }
});

test("a change that was left spares the notes that were changed since", () => {
  const left = [edits.addNote("Milk"), edits.fileNote("Tea", "Food"), edits.deleteNote("Rice")];
  const since = after(edits.fileNote("Rice", "Grain"), after(edits.deleteNote("Tea")));
  const notes = left.map((edit) => changeBy(edit)).reduce(replay, since);
  assert.deepEqual(
    notes.map(({ text, label }) => `${text} ${label}`),
    ["Milk undefined", "Rice Grain", "Oats Food", "Call People"],
  );
});

test("changes that were left give the same notes, whether or not the first was written", () => {
  const added = after(edits.addNote("Milk"));
  const filing = edits.fileNote("Milk", "Food");
  const left = [changeBetween(NOTES, added), changeBy(filing, added)];
  for (const stored of [NOTES, added]) {
    assert.deepEqual(left.reduce(replay, stored), after(filing, added));
  }
});

test("the stored model goes only with a note that it has learnt", () => {
  for (const [edit, isLost] of [
    [edits.deleteNote("Rice"), true],
    [edits.rewordNote("Rice", "Wild rice"), true],
    [edits.unfileNote("Rice"), true],
    [edits.deleteNote("Tea"), false],
    [edits.renameLabel("Food", "Meals"), false],
  ]) {
    assert.equal(losesFiledNote(changeBy(edit)), isLost);
  }
});

test("only a label whose notes all have one new label counts as renamed", () => {
  const renames = (edit) => [...renamesBetween(NOTES.slice(0, 3), after(edit).slice(0, 3))];
  assert.deepEqual(renames(edits.renameLabel("Food", "Meals")), [["Food", "Meals"]]);
  assert.deepEqual(renames(edits.renameLabel("Food", "People")), []);
  assert.deepEqual(renames(edits.fileNote("Rice", "Meals")), []);
  assert.deepEqual(renames(edits.removeLabel("Food")), []);
});
