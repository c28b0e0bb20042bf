import { createContext } from "preact";
import { useContext, useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Role, TokenHolder } from "../../index.js";
import { type Answer, call, type Input, type Key } from "./api.js";

export interface Resource<Data> {
  data?: Data;
  error?: unknown;
  /** What is asked for has not come yet. */
  loading: boolean;
  reload(this: void): void;
}

export interface Fetching {
  /** Asks again this many milliseconds after each answer. */
  every?: number | false;
  /** Shows the last answer until the one for a new input comes. */
  keep?: boolean;
  /** Asks again whenever this changes. */
  version?: unknown;
}

/** Asks nothing while `input` is false. */
export function useApi<K extends Key>(key: K, input: Input<K> | false, how: Fetching = {}): Resource<Answer<K>> {
  const { every, keep, version } = how;
  const asked = JSON.stringify([key, input]);
  const [state, setState] = useState<{ asked?: string; data?: Answer<K>; error?: unknown }>({});
  const [round, setRound] = useState(0);
  useLayoutEffect(() => {
    if (input === false) return;
    const leaving = new AbortController();
    let timer: ReturnType<typeof setTimeout>;
    const ask = async (again: boolean): Promise<void> => {
      try {
        if (!(again && document.hidden)) {
          const data = await call(key, input, leaving);
          if (!leaving.signal.aborted) setState({ asked, data });
        }
      } catch (error) {
        if (!leaving.signal.aborted) setState((last) => ({ asked, error, data: again ? last.data : undefined }));
      }
      if (every && !leaving.signal.aborted) timer = setTimeout(() => void ask(true), every);
    };
    void ask(false);
    return () => {
      leaving.abort();
      clearTimeout(timer);
    };
  }, [asked, every, round, version]);
  const isCurrent = state.asked === asked;
  return {
    data: isCurrent || keep ? state.data : undefined,
    error: isCurrent ? state.error : undefined,
    loading: !isCurrent && input !== false,
    reload: () => setRound((last) => last + 1),
  };
}

export interface Acting {
  busy: boolean;
  error?: unknown;
  /** What the last work said of its success. */
  message?: string;
  run(this: void, work: () => Promise<string | void>): void;
}

/** One piece of work at a time, with its outcome. */
export function useAction(): Acting {
  const [state, setState] = useState<Omit<Acting, "run">>({ busy: false });
  const run: Acting["run"] = (work) => {
    if (state.busy) return;
    setState({ busy: true });
    work().then(
      (message) => setState({ busy: false, message: message ?? undefined }),
      (error: unknown) => setState({ busy: false, error }),
    );
  };
  return { ...state, run };
}

/** Single keys, by their lower-case names, whenever the user is not typing. */
export function useKeys(keys: Record<string, ((event: KeyboardEvent) => void) | undefined>): void {
  const latest = useRef(keys);
  latest.current = keys;
  useLayoutEffect(() => {
    const listen = (event: KeyboardEvent): void => {
      const act = latest.current[event.key.toLowerCase()];
      const isTyping = event.target instanceof Element && event.target.matches("input, textarea, select");
      if (!act || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      act(event);
    };
    addEventListener("keydown", listen);
    return () => removeEventListener("keydown", listen);
  }, []);
}

/** Whether the component is still on the page, for work that outlasts it. */
export function useIsShown(): () => boolean {
  const shown = useRef(true);
  useEffect(() => () => void (shown.current = false), []);
  return () => shown.current;
}

export const Holder = createContext<TokenHolder>({ name: "", role: "viewer" });
export const RANKS: Record<Role, number> = { viewer: 0, validator: 1, curator: 2, admin: 3 };

/** Only decides what is offered. The server decides what is allowed. */
export function useMay(needed: Role): boolean {
  return RANKS[useContext(Holder).role] >= RANKS[needed];
}
