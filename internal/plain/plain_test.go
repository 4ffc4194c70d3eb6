package plain

import "testing"

func TestEscapesWhatATerminalWouldObey(t *testing.T) {
	const hostile = "bücher \x1b[2J\u202e\u009b\r\nnext"
	if got, want := Line(hostile), `bücher \x1b[2J\u202e\u009b\r\nnext`; got != want {
		t.Errorf("Line = %q, want %q", got, want)
	}
	if got, want := Lines(hostile), `bücher \x1b[2J\u202e\u009b\r`+"\nnext"; got != want {
		t.Errorf("Lines = %q, want %q", got, want)
	}
}
