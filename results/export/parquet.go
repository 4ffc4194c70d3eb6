package export

import (
	"io"
	"reflect"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/ardprobe/ardprobe/results/evidence"
)

const (
	// rowGroup bounds the rows that are held, compressed, in memory.
	rowGroup = 128 * 1024
	// handOver is the number of rows whose values are given to the library together.
	handOver = 512
)

type parquetWriter[T any] struct {
	w       *parquet.GenericWriter[any]
	columns []column[T]
	values  [][]parquet.Value
	rows    int
	// last spares making a value anew, since most cells are like the one above.
	last []converted
}

type converted struct {
	cell  cell
	value parquet.Value
}

func newParquetWriter[T any](w io.Writer, columns []column[T]) *parquetWriter[T] {
	return &parquetWriter[T]{
		w:       parquet.NewGenericWriter[any](w, schemaOf(columns), parquet.Compression(&parquet.Snappy)),
		columns: columns,
		values:  make([][]parquet.Value, len(columns)),
		last:    make([]converted, len(columns)),
	}
}

// schemaOf goes through a struct type, since a parquet.Group would sort the columns by name.
func schemaOf[T any](columns []column[T]) *parquet.Schema {
	fields := make([]reflect.StructField, len(columns))
	for i, column := range columns {
		typ, options := reflect.TypeFor[int64](), ""
		switch column.kind {
		case ownText:
			typ, options = reflect.TypeFor[string](), ",dict"
		case foreignText, prose:
			typ = reflect.TypeFor[string]()
		case boolean:
			typ = reflect.TypeFor[bool]()
		case moment:
			options = ",timestamp(millisecond)"
		}
		fields[i] = reflect.StructField{
			Name: strings.ToUpper(column.name), Type: typ,
			Tag: reflect.StructTag(`parquet:"` + column.name + ",optional" + options + `"`),
		}
	}
	return parquet.NewSchema("row", parquet.SchemaOf(reflect.New(reflect.StructOf(fields)).Interface()))
}

func (p *parquetWriter[T]) Write(row *T) error {
	for i := range p.columns {
		last := &p.last[i]
		if c := p.columns[i].read(row); c != last.cell {
			last.cell, last.value = c, parquet.NullValue()
			if c.filled {
				last.value = valueOf(p.columns[i].kind, c).Level(0, 1, i)
			}
		}
		p.values[i] = append(p.values[i], last.value)
	}
	if p.rows++; p.rows%handOver != 0 {
		return nil
	}
	if err := p.hand(); err != nil || p.rows%rowGroup != 0 {
		return err
	}
	return p.w.Flush()
}

func (p *parquetWriter[T]) hand() error {
	for i, column := range p.w.ColumnWriters() {
		if _, err := column.WriteRowValues(p.values[i]); err != nil {
			return err
		}
		p.values[i] = p.values[i][:0]
	}
	return nil
}

func (p *parquetWriter[T]) Close() error {
	if err := p.hand(); err != nil {
		return err
	}
	return p.w.Close()
}

func valueOf(kind kind, c cell) parquet.Value {
	switch kind {
	case ownText, foreignText, prose:
		return parquet.ByteArrayValue([]byte(strings.ToValidUTF8(c.text, "\ufffd")))
	case boolean:
		return parquet.BooleanValue(c.number != 0)
	case moment:
		return parquet.Int64Value(evidence.Time(c.number).UTC().UnixMilli())
	default:
		return parquet.Int64Value(c.number)
	}
}
