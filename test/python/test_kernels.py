"""A server can use an index that another kernel wrote, as a standby on another CPU must."""

import psycopg
import pytest
from sample import check_sample, load_sample


@pytest.mark.parametrize("kernel", ["portable", "avx2"])
def test_a_lower_kernel_shares_an_index_with_the_best(kernel, empty_db):
    load_sample(empty_db)
    empty_db.execute("LOAD 'structmatch'")
    try:
        empty_db.execute(f"SET structmatch.kernel = {kernel}")
    except psycopg.errors.InvalidParameterValue:
        pytest.skip(f"this CPU cannot run {kernel}")
    check_sample(empty_db)

    empty_db.execute("REINDEX TABLE public.items")
    empty_db.execute("RESET structmatch.kernel")
    check_sample(empty_db)
