// Small data for the ready-made models.
import assert from "node:assert/strict";

export const TEXTS = [
  "my card is lost",
  "card was stolen",
  "refund my order",
  "where is my refund",
];
export const TEAMS = ["card", "card", "refund", "refund"];

/** More rows than either engine takes in one slice. */
export const MANY = 40_000;

/** Each user has half the items of one of four tastes. An id's taste is its remainder by 4. */
export function tastes(userCount = 200) {
  const [users, items] = [[], []];
  for (let user = 0; user < userCount; user++) {
    for (let pick = 0; pick < 5; pick++) {
      users.push(user);
      items.push((user % 4) + 4 * (((user >> 2) + pick) % 10));
    }
  }
  return { users, items };
}

export function assertBadRow(promise, argument, position, problem = "") {
  const message = new RegExp(`${argument}\\[${position}\\] ${problem}`);
  return assert.rejects(promise, { name: "StrewnError", argument, position, message });
}
