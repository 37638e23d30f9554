import type { ComponentChildren } from "preact";
import type { Remedy } from "../protocol";
import type { FileLink, WebviewCommand } from "../shared/messages";
import { actionsFor } from "../shared/remedies";
import { tell } from "./host";

export function Icon({ name, spin }: { name: string; spin?: boolean }) {
  return <span class={`codicon codicon-${name}${spin ? " codicon-modifier-spin" : ""}`} aria-hidden="true" />;
}

interface IconButtonProps {
  icon: string;
  label: string;
  onClick: () => void;
  disabled?: boolean;
  pressed?: boolean;
}

export function IconButton({ icon, label, onClick, disabled, pressed }: IconButtonProps) {
  return (
    <button class="flat" title={label} aria-label={label} aria-pressed={pressed} disabled={disabled} onClick={onClick}>
      <Icon name={icon} />
    </button>
  );
}

interface CommandButtonProps {
  command: WebviewCommand;
  look?: "primary" | "secondary" | "flat" | "link";
  title?: string;
  disabled?: boolean;
  children: ComponentChildren;
}

export function CommandButton({ command, look = "secondary", children, ...rest }: CommandButtonProps) {
  return (
    <button class={look} onClick={() => tell("runCommand", command)} {...rest}>
      {children}
    </button>
  );
}

export function FileButton({ link, children }: { link: FileLink; children: string }) {
  return (
    <button class="link clipped" title={`Open ${children}`} onClick={() => tell("openFile", link)}>
      {children}
    </button>
  );
}

export function Notice({ level, children }: { level: "info" | "warning" | "error"; children: ComponentChildren }) {
  return (
    <div class={`notice ${level}`} role={level === "error" ? "alert" : undefined}>
      <Icon name={level} />
      <div class="notice-text">{typeof children === "string" ? withCodeSpans(children) : children}</div>
    </div>
  );
}

export function Failure({ message, remedy, offerLog }: { message: string; remedy?: Remedy; offerLog?: boolean }) {
  const actions = actionsFor(remedy, offerLog);
  return (
    <Notice level="error">
      {withCodeSpans(message)}
      {actions.length > 0 && (
        <div class="buttons remedies">
          {actions.map(({ title, command }) => (
            <CommandButton key={command} look="link" command={command}>
              {title}
            </CommandButton>
          ))}
        </div>
      )}
    </Notice>
  );
}

/** The server's messages put settings and commands between backticks. */
export function withCodeSpans(text: string): ComponentChildren {
  return text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 === 1 ? <code key={index}>{part}</code> : part));
}
