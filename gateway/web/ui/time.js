// Times, as people read them.

import { useState } from "../vendor/hooks.js";
import { usePolling } from "./hooks.js";
import { classes, html } from "./html.js";

/** @type {[string, number][]} */
const UNITS = [
  ["d", 86_400],
  ["h", 3600],
  ["min", 60],
  ["s", 1],
];
// Made once, since making a format takes far longer than using it.
const TIME = new Intl.DateTimeFormat([], { timeStyle: "short" });
const DATE = new Intl.DateTimeFormat([], { dateStyle: "medium" });
const BOTH = new Intl.DateTimeFormat([], { dateStyle: "medium", timeStyle: "medium" });

/** @param {{time: string}} props */
export function Timestamp({ time }) {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  return html`<time datetime=${time} title=${BOTH.format(date)}>${(isToday ? TIME : DATE).format(date)}</time>`;
}

/** The time left, which keeps counting down. @param {{deadline: string}} props */
export function Countdown({ deadline }) {
  const [, setNow] = useState(0);
  const seconds = Math.floor((Date.parse(deadline) - Date.now()) / 1000);
  const [unit, size] = UNITS.find(([, size]) => seconds >= 2 * size) ?? ["s", 1];
  usePolling(() => setNow(Date.now()), seconds < 180 ? 1000 : 30_000);
  const words = seconds > 0 ? `${Math.round(seconds / size)} ${unit} left` : "Out of time";
  return html`<time class=${classes("countdown", seconds < 120 && "soon")} datetime=${deadline}>${words}</time>`;
}
