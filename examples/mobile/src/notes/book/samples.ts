// The notes of a first visit. A language model wrote and labelled them.
import type { Note } from "./note.ts";

const FILED = {
  Shopping: [
    "Buy milk, eggs and bread",
    "Pick up coffee beans and apples at the market",
    "We are out of rice and olive oil",
    "Order more dish soap",
  ],
  Work: [
    "Send the quarterly report to the team",
    "Prepare slides for Monday's client meeting",
    "Review the project budget before the deadline",
    "Reply to the email about the contract",
  ],
  Travel: [
    "Book a flight to Lisbon for May",
    "Renew my passport before the trip",
    "Find a hotel near the train station",
    "Pack a charger and sunscreen",
  ],
  Health: [
    "Dentist appointment on Thursday",
    "Take vitamins after breakfast",
    "Go for a run and stretch afterwards",
    "Ask the doctor about the prescription",
  ],
};

const UNFILED = [
  "Buy tomatoes and oat milk",
  "Move the team meeting to Friday",
  "Check train tickets and hotels in Porto",
  "Book a doctor's appointment",
  "Water the ferns on the balcony",
  "Finish the slides about the budget",
  "Coffee filters and brown rice",
  "Stretch for ten minutes after running",
  "Repot the ferns and sow basil",
  "Print the flight's boarding pass",
  "Basil on the balcony needs water",
];

export const SAMPLES: Note[] = [
  ...UNFILED.map((text) => ({ text })),
  ...Object.entries(FILED).flatMap(([label, texts]) => texts.map((text) => ({ text, label }))),
].map((note) => ({ ...note, isSample: true }));
