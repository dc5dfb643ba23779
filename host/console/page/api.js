// The token, and requests that carry it.

const KEY = "toolcrib-token";
let token = "";

/** A request that failed. Its status is 0 if no answer came. */
export class ApiError extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/**
 * Moves the token from the address to this tab's storage, so that a copied address or a screenshot gives nothing away.
 * @returns Whether the address had one.
 */
export function takeToken() {
  const given = /^#token=([\w-]+)$/.exec(location.hash)?.[1];
  if (location.hash.startsWith("#token=")) history.replaceState(null, "", location.pathname);
  token = given ?? token;
  try {
    if (given) sessionStorage.setItem(KEY, given);
    else token ||= sessionStorage.getItem(KEY) ?? "";
  } catch {
    // With storage turned off, the token lasts until the page is loaded again.
  }
  return given !== undefined;
}

export const hasToken = () => token !== "";

/**
 * Gets what is at `path` under /api/, or posts `body` there.
 * @param {string} path
 * @param {object} [body]
 * @returns {Promise<unknown>}
 */
export async function api(path, body) {
  const headers = { Authorization: `Bearer ${token}`, ...(body && { "Content-Type": "application/json" }) };
  const options = body ? { method: "POST", body: JSON.stringify(body) } : {};
  const response = await fetch(`api/${path}`, { headers, cache: "no-store", ...options }).catch(() => {
    throw new ApiError(0, "The console does not answer. Check that `toolcrib console` is still running.");
  });
  /** @type {unknown} */
  const answer = await response.json().catch(() => undefined);
  if (response.ok && answer) return answer;
  const message = /** @type {{ error?: { message?: string } } | undefined} */ (answer)?.error?.message;
  throw new ApiError(
    response.status,
    message ?? `The console's answer, with status ${response.status}, cannot be read.`,
  );
}

/**
 * A session's place, under /api/ and in the page's address alike.
 * @param {string} id
 */
export const sessionPath = (id) => `sessions/${encodeURIComponent(id)}`;
