package domains

import (
	"context"
	"io"
	"strings"
)

func (r *reader) readAny(_ context.Context, raw io.Reader, _ int) (string, error) {
	lines := newLineScanner(asText(raw))
	for lines.Scan() {
		line := strings.TrimSpace(lines.Text())
		if line == "" || line[0] == '#' {
			continue
		}
		if name, err := Normalize(line); err != nil {
			r.skip(lines.number, line, err)
		} else if err := r.take(Entry{Name: name}); err != nil {
			return "", err
		}
	}
	return "one name a line", lines.Err()
}
