// Shows a comment roughly as GitHub does, without a network. Mermaid stays source text.
import MarkdownIt from 'markdown-it';

const STYLE = `
body { margin: 0; padding: 16px; font: 14px/1.5 -apple-system, "Segoe UI", "Noto Sans", Helvetica, Arial, sans-serif; color: #1f2328; background: #fff }
article { max-width: 880px; margin: auto; border: 1px solid #d1d9e0; border-radius: 6px }
header { padding: 8px 16px; background: #f6f8fa; border-bottom: 1px solid #d1d9e0; border-radius: 6px 6px 0 0; color: #59636e }
header b { color: #1f2328 }
main { padding: 16px; overflow-wrap: break-word }
main > :last-child, blockquote > :last-child { margin-bottom: 0 }
h3 { margin: 0 0 16px; font-size: 1.25em; font-weight: 600 }
p, ul, table, pre, blockquote, details { margin: 0 0 16px }
ul { padding-left: 2em }
li + li { margin-top: .25em }
a { color: #0969da }
sub { color: #59636e }
code { padding: .2em .4em; border-radius: 6px; background: #818b981f; font: 85% ui-monospace, Menlo, Consolas, "Liberation Mono", monospace }
pre { padding: 16px; border-radius: 6px; background: #f6f8fa; overflow: auto; line-height: 1.25 }
pre code { padding: 0; background: none; line-height: 1.45 }
table { border-collapse: collapse }
th, td { padding: 6px 13px; border: 1px solid #d1d9e0 }
tr:nth-child(2n) { background: #f6f8fa }
blockquote { padding: 8px 16px; border-left: 4px solid var(--accent, #d1d9e0) }
.alert-title { margin-bottom: 8px; color: var(--accent); font-weight: 600; text-transform: capitalize }
.note { --accent: #0969da } .tip { --accent: #1a7f37 } .important { --accent: #8250df }
.warning { --accent: #9a6700 } .caution { --accent: #d1242f }
.added { color: #116329; background: #dafbe1 } .removed { color: #82071e; background: #ffebe9 }
.hunk { color: #8250df; font-weight: 600 }
`;

const DIFF_CLASSES: Record<string, string> = { '+': 'added', '-': 'removed', '@': 'hunk' };

const parser = new MarkdownIt({ html: true, linkify: true, breaks: true }).set({
  highlight: (code, language): string => (language === 'diff' ? code.split('\n').map(colorLine).join('\n') : ''),
});

function colorLine(line: string): string {
  const name = DIFF_CLASSES[line.charAt(0)];
  return name ? `<span class="${name}">${parser.utils.escapeHtml(line)}</span>` : parser.utils.escapeHtml(line);
}

/** The HTML of a comment's body. */
export function commentHtml(markdown: string): string {
  return parser.render(markdown).replace(/<blockquote>\n<p>\[!([A-Z]+)\](<br>\n|<\/p>)/g, (_, kind: string, end) => {
    const name = kind.toLowerCase();
    return `<blockquote class="${name}">\n<p class="alert-title">${name}</p>${end === '</p>' ? '' : '<p>'}`;
  });
}

/** A whole HTML page around a comment. */
export function commentPage(markdown: string): string {
  return `<!doctype html>
<html lang="en"><head><meta charset="utf-8"><title>Tazuna comment</title><style>${STYLE}</style></head>
<body><article><header><b>github-actions</b> commented</header><main>${commentHtml(markdown)}</main></article></body></html>
`;
}
