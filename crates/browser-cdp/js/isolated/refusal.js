// The closed set of reasons for not doing something. `Refusal` in Rust has the same.

/**
 * @typedef {'Gone' | 'BadSelector'
 *   | {Changed: {what: string, before: string, after: string, successor: number | null}}
 *   | {NotReady: string}
 *   | {Unfit: {cause: string, hint: string | null, can_force: boolean}}} Reason
 */

export class Refusal extends Error {
  /** @param {Reason} reason */
  constructor(reason) {
    super('refused');
    this.reason = reason;
  }
}

/**
 * For what may pass in a moment.
 * @param {string} cause
 */
export function notReady(cause) {
  return new Refusal({ NotReady: cause });
}

/**
 * For what waiting will not change.
 * @param {string} cause
 * @param {string | null} hint
 */
export function unfit(cause, hint = null, canForce = false) {
  return new Refusal({ Unfit: { cause, hint, can_force: canForce } });
}
