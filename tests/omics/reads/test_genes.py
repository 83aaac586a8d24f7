import pytest

from radlib.omics.reads.genes import genes_of


def genes(tmp_path, fasta, table=None):
    (tmp_path / "t.fa").write_text(fasta)
    (tmp_path / "genes.csv").write_text(table or "")
    return list(genes_of(tmp_path / "t.fa", table and tmp_path / "genes.csv").values())


@pytest.mark.parametrize(
    ("header", "gene"),
    [
        ("ENST1.5 cdna gene:ENSG1.2 gene_symbol:AR description:receptor (x), y", "AR"),
        ("ENST1.5 cdna gene:ENSG1.2 gene_biotype:lncRNA", "ENSG1.2"),
        ("ENST1.5|ENSG1.2|-|-|AR-201|AR|900|protein_coding|", "AR"),
        ("NM_1.6 Homo sapiens receptor (old), a (NKX3-1), transcript variant 1, mRNA", "NKX3-1"),
        ("ENST1.5", None),
    ],
)
def test_a_header_names_its_gene(tmp_path, header, gene):
    assert genes(tmp_path, f">{header}\nACGT\n") == [gene]


def test_a_table_names_genes_whatever_the_versions(tmp_path):
    table = "Gene ID;Gene name;Transcript ID\nG1;AR;ENST1\nG2;NA;ENST2.1\n"
    assert genes(tmp_path, ">ENST1.5\nA\n>ENST2.2\nC\n>ENST3\nG\n", table) == ["AR", "NA", None]


@pytest.mark.parametrize(
    ("fasta", "table", "told"),
    [
        ("@x\nACGT\n", None, "not a FASTA"),
        (">chr1\n" + "A" * 1_000_001, None, "chromosomes"),
        (">a\nA\n", "transcript,gene\nb,AR\n", "no gene for 1 of the 1"),
        (">a\nA\n", "transcript,gene\na,AR\na,TP53\n", "more than one gene"),
        (">a\nA\n", "a,AR\nb,AR\n", "no column transcript"),
    ],
    ids=range(5),
)
def test_a_wrong_file_is_refused(tmp_path, fasta, table, told):
    with pytest.raises(ValueError, match=told):
        genes(tmp_path, fasta, table)
