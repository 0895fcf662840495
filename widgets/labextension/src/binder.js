/** Warnings that Binder deletes a learner's files, given before it happens. */

import { Notification } from "./host.js";

export const BINDER_NOTICE =
  "Binder deletes your work when you have been idle for 10 to 20 minutes, and after 6 hours. " +
  "Download it before every break.";

const IDLE_WARNING = "Binder will soon delete your work, because you have been idle.";
const SESSION_WARNING = "Binder ends every session after 6 hours, and deletes your work.";
const IDLE_WARNING_MILLISECONDS = 5 * 60_000;
const SESSION_WARNING_MILLISECONDS = 60 * 60_000;

/**
 * Warn now, after five minutes without input, and every hour.
 * @param {() => void} downloadWork
 */
export function startBinderWarnings(downloadWork) {
  let notificationId = "";
  let idleTimer = 0;

  /** @type {(message: string, autoClose?: number | false) => void} */
  function showWarning(message, autoClose = false) {
    if (notificationId) Notification.dismiss(notificationId);
    const actions = [{ label: "Download my work", callback: downloadWork }];
    notificationId = Notification.warning(message, { autoClose, actions });
  }

  function restartIdleTimer() {
    clearTimeout(idleTimer);
    idleTimer = setTimeout(() => showWarning(IDLE_WARNING), IDLE_WARNING_MILLISECONDS);
  }

  showWarning(BINDER_NOTICE, 20_000);
  setInterval(() => showWarning(SESSION_WARNING), SESSION_WARNING_MILLISECONDS);
  for (const type of ["keydown", "pointerdown"]) {
    document.addEventListener(type, restartIdleTimer, { capture: true, passive: true });
  }
  restartIdleTimer();
}
