import assert from "node:assert/strict";
import { test } from "node:test";

import { source } from "./source.js";

const edits = await source("notes/book/edits");
const { addMissing, importNotes, merge } = await source("notes/book/merge");
const { requireWithinLimits, withOnTop } = await source("notes/book/note");
const { search } = await source("notes/book/search");

const NOTES = withOnTop(
  [{ text: "Zoë’s café", label: "To do" }, { text: "Rice", label: "Food" }, { text: "Tea" }],
  [],
);
const labelsAfter = (edit) => edit(NOTES).notes.map(({ label }) => label);

test("what cannot be seen is no note and no label", () => {
  for (const blank of [
    "",
    " \t\n",
    "\u00a0\u3000",
    "\u200b\u2060\ufeff",
    "\u3164\u2800",
    "\u202e\0",
  ]) {
    assert.throws(() => edits.addNote(blank)(NOTES), /is blank/);
    assert.throws(() => edits.rewordNote("Tea", blank)(NOTES), /is blank/);
    assert.throws(() => edits.fileNote("Tea", blank)(NOTES), /cannot be blank/);
    assert.throws(() => edits.renameLabel("Food", blank)(NOTES), /cannot be blank/);
    assert.deepEqual(merge([], [{ text: "Tea", label: blank }], {}).notes[0].label, undefined);
  }
});

test("a label has one spelling, wherever it is typed", () => {
  for (const label of ["TO DO", " to\u00a0 do ", "To\u200b do", "to\ndo"]) {
    assert.deepEqual(labelsAfter(edits.fileNote("Tea", label)), ["To do", "Food", "To do"]);
    assert.deepEqual(labelsAfter(edits.renameLabel("Food", label)), ["To do", "To do", undefined]);
    assert.equal(merge(NOTES, [{ text: "New", label }], {}).notes[0].label, "To do");
  }
});

test("no label is named as the notes without one are", () => {
  assert.throws(() => edits.fileNote("Tea", "to  SORT")(NOTES), /Pick another name/);
  assert.throws(() => edits.renameLabel("Food", "To sort")(NOTES), /Pick another name/);
});

test("adding and importing agree on what is the same note", () => {
  const notes = withOnTop([{ text: "Call Zoë" }, { text: "10²" }], []);
  for (const text of ["call zoë", "Call  Zoë", "Call Zoe\u0308"]) {
    assert.throws(() => edits.addNote(text)(notes), /already have/);
    assert.deepEqual(merge(notes, [{ text }], {}).notes, notes);
    assert.equal(merge([], [{ text }, { text }], {}).added, 1);
  }
  for (const text of ["102", "Call Zoe"]) {
    assert.equal(edits.addNote(text)(notes).notes.length, 3);
    assert.equal(merge(notes, [{ text }], {}).added, 1);
  }
});

test("a backup's notes all survive, however alike, and their export changes none", () => {
  const backup = [{ text: "RICE", label: "Grain" }, { text: "rice" }, { text: "Rice" }];
  const { notes } = addMissing(backup)(NOTES);
  assert.deepEqual(notes, withOnTop([backup[0], { text: "rice", label: undefined }], NOTES));
  assert.deepEqual(merge(notes, notes, { relabel: true, unfile: true }).notes, notes);
  assert.equal(addMissing([{ text: "Tea " }, { text: "\u200b" }])(NOTES).notes.length, 5);
});

test("an import is refused if the notes are not those of its preview", () => {
  const edit = importNotes(
    NOTES,
    merge(NOTES, [{ text: "Tea", label: "File" }], { relabel: true }),
  );
  assert.deepEqual(labelsAfter(edit), ["To do", "Food", "File"]);
  assert.throws(() => edit(edits.fileNote("Tea", "Mine")(NOTES).notes), /just changed/);
});

test("a label's or a note's own letter case can be changed", () => {
  assert.deepEqual(labelsAfter(edits.renameLabel("Food", "FOOD")), ["To do", "FOOD", undefined]);
  assert.equal(edits.rewordNote("Rice", "rice")(NOTES).notes[1].text, "rice");
});

test("a file changes a label only as the user allows", () => {
  const file = [
    { text: "Zoë’s café" },
    { text: "Rice", label: "Grain" },
    { text: "Tea", label: "food" },
  ];
  const labels = (overrides) => merge(NOTES, file, overrides).notes.map(({ label }) => label);
  assert.deepEqual(labels({}), ["To do", "Food", "Food"]);
  assert.deepEqual(labels({ relabel: true }), ["To do", "Grain", "Food"]);
  assert.deepEqual(labels({ unfile: true }), [undefined, "Food", "Food"]);
});

test("a search ignores case, accents and the order of words, and reads labels", () => {
  const found = (query) => search(NOTES, query).map(({ text }) => text);
  assert.deepEqual(found(" CAFE  zoe's"), ["Zoë’s café"]);
  assert.deepEqual(found("food"), ["Rice"]);
  assert.deepEqual(found("ＴＥＡ"), ["Tea"]);
  assert.deepEqual(found(".*"), []);
});

test("each limit is the last that is allowed", () => {
  const many = (count, note) => Array.from({ length: count }, (_, number) => note(String(number)));
  for (const [limit, notes, cause] of [
    [5000, (count) => many(count, (text) => ({ text })), /holds 5,000 notes/],
    [200, (count) => many(count, (text) => ({ text, label: text })), /holds 200 labels/],
    [1000, (count) => [{ text: "a".repeat(count) }], /over 1,000 characters/],
    [60, (count) => [{ text: "a", label: "a".repeat(count) }], /over 60 characters/],
    [60, (count) => [{ text: "a", label: "🥛".repeat(count) }], /over 60 characters/],
    [1000, (count) => [{ text: "👩🏽‍🌾".repeat(count) }], /over 1,000 characters/],
  ]) {
    requireWithinLimits(notes(limit));
    assert.throws(() => requireWithinLimits(notes(limit + 1)), cause);
  }
});
