export class IanError extends Error {
  /** Set on a write that is safe to send again under this key. */
  idempotencyKey?: string;
}

/** No whole reply came. */
export class Unreachable extends IanError {
  override name = 'Unreachable';
}

export interface Failure {
  status: number;
  error: string;
  message: string;
}

/** The server refused or failed. Branch on `status` and `code`. */
export class ApiError extends IanError {
  override name = 'ApiError';
  readonly status: number;
  readonly code: string;
  /** What else the server said. */
  readonly details: { field?: string; retryAfter?: number; [name: string]: unknown };

  constructor({ status, error, message, ...details }: Failure) {
    super(message);
    this.status = status;
    this.code = error;
    this.details = details;
  }
}
