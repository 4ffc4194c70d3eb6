package xlsx

import (
	"archive/zip"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
)

const (
	// maxPart bounds a sheet, or the shared strings, once unpacked. A full sheet of ten columns fits.
	maxPart = 512 << 20
	// maxCell bounds a cell's XML, give or take the decoder's buffer. Excel allows 32,767 characters.
	maxCell = 1 << 20
)

// part is one XML file of a workbook, being read.
type part struct {
	*xml.Decoder
	limit  io.LimitedReader
	buffer []byte
}

func (b *Book) find(name string) *zip.File {
	for _, file := range b.archive.File {
		if strings.EqualFold(strings.ReplaceAll(file.Name, `\`, "/"), name) {
			return file
		}
	}
	return nil
}

// walk calls visit at the start of each element of a part, and may let it read that element.
func (b *Book) walk(ctx context.Context, name string, visit func(*part, xml.StartElement) error) error {
	file := b.find(name)
	if file == nil {
		return damaged(name, errors.New("it is missing"))
	}
	if file.UncompressedSize64 > maxPart {
		return fmt.Errorf("%.80q in the workbook unpacks to over the limit of %d MiB; save the sheet as CSV", name, maxPart>>20)
	}
	data, err := file.Open()
	if err != nil {
		return damaged(name, err)
	}
	defer func() { _ = data.Close() }()
	p := &part{limit: io.LimitedReader{R: data}}
	p.Decoder = xml.NewDecoder(&p.limit)
	for ctx.Err() == nil {
		p.limit.N = maxCell
		token, err := p.Token()
		if element, ok := token.(xml.StartElement); ok {
			err = visit(p, element)
		}
		switch {
		case p.limit.N == 0:
			return fmt.Errorf("a cell of the workbook is longer than the limit of %d MiB", maxCell>>20)
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return damaged(name, err)
		}
	}
	return ctx.Err()
}

func damaged(name string, err error) error {
	return fmt.Errorf("the workbook is damaged in %.80q: %w", name, err)
}

// text reads the rest of a cell or a shared string. It joins the runs of styled text, and leaves
// out formulas and phonetic guides.
func (p *part) text() (string, error) {
	p.buffer = p.buffer[:0]
	for depth, wanted := 1, false; depth > 0; {
		token, err := p.Token()
		switch token := token.(type) {
		case xml.StartElement:
			if token.Name.Local == "rPh" {
				err = p.Skip()
			} else {
				depth, wanted = depth+1, token.Name.Local == "t" || token.Name.Local == "v"
			}
		case xml.EndElement:
			depth, wanted = depth-1, false
		case xml.CharData:
			if wanted {
				p.buffer = append(p.buffer, token...)
			}
		}
		if err != nil {
			return "", err
		}
	}
	return unescape(string(p.buffer)), nil
}

var escape = regexp.MustCompile(`_x[[:xdigit:]]{4}_`)

// unescape undoes Excel's way to write what XML cannot hold, such as _x000D_ for a carriage return.
func unescape(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return escape.ReplaceAllStringFunc(text, func(code string) string {
		r, _ := strconv.ParseUint(strings.Trim(code, "_x"), 16, 16)
		return string(rune(r))
	})
}

func attribute(e xml.StartElement, name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}
