select user_id, item_id
from read_csv('{{ var("orders", "../../warehouse/sample/ratings.csv") }}')
