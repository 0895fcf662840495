/** The part of JupyterLab's API that the extension uses. The browser tests exercise all of it. */

export interface Signal<Argument> {
  connect(slot: (sender: unknown, argument: Argument) => void): void;
}

export interface LuminoWidget {
  id: string;
  node: HTMLElement;
  title: { icon: unknown; caption: string };
  isDisposed: boolean;
  isVisible: boolean;
  disposed: Signal<void>;
  dispose(): void;
}

export interface OutputModel {
  type: string;
  data: Record<string, unknown>;
  toJSON(): { ename?: string };
}

export interface CellModel {
  id: string;
  type: string;
  executionCount?: number | null;
  outputs?: { length: number; get(index: number): OutputModel };
  sharedModel: { getSource(): string };
  getMetadata(key: string): unknown;
}

export interface Cell extends LuminoWidget {
  model: CellModel;
}

export interface DocumentContext {
  path: string;
  ready: Promise<void>;
  pathChanged: Signal<string>;
  model: { dirty: boolean; contentChanged: Signal<void> };
  save(): Promise<void>;
}

export interface SessionContext {
  ready: Promise<void>;
  session: { kernel: object | null } | null;
}

export interface NotebookPanel extends LuminoWidget {
  context: DocumentContext;
  sessionContext: SessionContext;
  revealed: Promise<void>;
  content: {
    widgets: Cell[];
    activeCell: Cell | null;
    activeCellIndex: number;
    deselectAll(): void;
    scrollToItem(index: number, alignment: "start" | "auto"): Promise<void>;
  };
}

export interface NotebookTracker {
  currentWidget: NotebookPanel | null;
  currentChanged: Signal<NotebookPanel | null>;
  widgetAdded: Signal<NotebookPanel>;
  find(predicate: (panel: NotebookPanel) => boolean): NotebookPanel | undefined;
  forEach(callback: (panel: NotebookPanel) => void): void;
}

export interface DocumentManager {
  contextForWidget(widget: LuminoWidget): DocumentContext | undefined;
  openOrReveal(
    path: string,
    factory: string,
    kernel?: undefined,
    options?: { ref: string },
  ): NotebookPanel | undefined;
}

export interface ServerSettings {
  baseUrl: string;
}

export interface CommandArguments {
  isPalette?: boolean;
}

export interface Application {
  name: string;
  restored: Promise<void>;
  commands: {
    addCommand(
      id: string,
      options: {
        label: string | ((args: CommandArguments) => string);
        caption?: string;
        icon?: (args: CommandArguments) => unknown;
        execute(): unknown;
      },
    ): void;
  };
  serviceManager: {
    serverSettings: ServerSettings;
    contents: { fileChanged: Signal<unknown> };
    sessions: { stopIfNeeded(path: string): Promise<void> };
  };
  shell: {
    leftCollapsed: boolean;
    add(widget: LuminoWidget, area: "left", options: { rank: number }): void;
    activateById(id: string): void;
    widgets(area: "main"): Iterable<LuminoWidget>;
  };
}

export interface Launcher {
  add(item: { command: string; category: string; rank: number }): void;
}

export interface CommandPalette {
  addItem(item: { command: string; category: string; args: CommandArguments }): void;
}

export interface LayoutRestorer {
  add(widget: LuminoWidget, name: string): void;
}

export interface NotificationOptions {
  autoClose: number | false;
  actions?: { label: string; callback(): void }[];
}

export interface HostModules {
  "@jupyterlab/application": { ILayoutRestorer: unknown };
  "@jupyterlab/apputils": {
    ICommandPalette: unknown;
    Dialog: Record<
      "cancelButton" | "okButton" | "warnButton",
      (options?: { label: string }) => unknown
    >;
    Notification: {
      info(message: string, options: NotificationOptions): string;
      warning(message: string, options: NotificationOptions): string;
      dismiss(id: string): void;
    };
    showDialog(options: {
      title: string;
      body: string;
      buttons: unknown[];
    }): Promise<{ button: { accept: boolean } }>;
    showErrorMessage(title: string, message: string): Promise<void>;
  };
  "@jupyterlab/cells": {
    CodeCell: {
      execute(
        cell: Cell,
        sessionContext: SessionContext,
      ): Promise<{ content: { status: string; ename?: string } } | undefined>;
    };
  };
  "@jupyterlab/docmanager": { IDocumentManager: unknown };
  "@jupyterlab/launcher": { ILauncher: unknown };
  "@jupyterlab/notebook": { INotebookTracker: unknown };
  "@jupyterlab/services": {
    ServerConnection: {
      makeRequest(url: string, init: RequestInit, settings: ServerSettings): Promise<Response>;
    };
  };
  "@jupyterlab/ui-components": {
    LabIcon: new (options: { name: string; svgstr: string }) => unknown;
  };
  "@lumino/widgets": { Widget: new () => LuminoWidget };
}

/** The host's modules, by package name and version. */
type SharedScope = Record<string, Record<string, { get(): Promise<() => unknown> }>>;

declare global {
  interface Window {
    _JUPYTERLAB: {
      tdalab?: {
        sharedScope: SharedScope;
        init(sharedScope: SharedScope): void;
        get(): Promise<() => unknown>;
      };
    };
  }
}
