import type { Arguments } from "feedd";
import { useLive } from "feedd/react";
import { useRef, useState } from "react";

const REASONS = ["spam", "abuse", "other"];

export function Report({ about }: { about: Omit<Arguments<"report">, "reason"> }) {
  const { feedd } = useLive();
  const dialog = useRef<HTMLDialogElement>(null);
  const [isFiled, setFiled] = useState(false);
  const file = (reason: string) => feedd.report({ ...about, reason }).then(() => setFiled(true));
  return (
    <>
      <button type="button" disabled={isFiled} onClick={() => dialog.current?.showModal()}>
        {isFiled ? "Reported" : "Report"}
      </button>
      <dialog ref={dialog} aria-label="Report">
        <form method="dialog">
          <p>What is wrong? Only the moderators will know who asked.</p>
          {REASONS.map((reason) => (
            <button key={reason} type="submit" className="chip" onClick={() => file(reason)}>
              {reason}
            </button>
          ))}
          <button type="submit">Cancel</button>
        </form>
      </dialog>
    </>
  );
}
