// JDBC: a vector is a float[].  Run with the driver on the class path: java Jdbc.java
import java.sql.*;
import java.util.*;

public class Jdbc {
    static final String SEARCH = """
        SELECT i.name, c.name FROM items i JOIN categories c ON c.id = i.category_id
        ORDER BY structured_match(?::vector, i.embedding, ?::vector[], ?::vector) DESC LIMIT 10""";

    static List<String> search(Connection db, float[] query, float[][] controls, float[] target)
            throws SQLException {
        try (PreparedStatement statement = db.prepareStatement(SEARCH)) {
            statement.setObject(1, query);
            statement.setObject(2, controls);
            statement.setObject(3, target);
            List<String> found = new ArrayList<>();
            for (ResultSet rows = statement.executeQuery(); rows.next();)
                found.add(rows.getString(1) + "|" + rows.getString(2));
            return found;
        }
    }

    static Connection connect() throws SQLException {
        Map<String, String> env = System.getenv();
        String url = "jdbc:postgresql://%s:%s/%s"
            .formatted(env.get("PGHOST"), env.get("PGPORT"), env.get("PGDATABASE"));
        return DriverManager.getConnection(url, env.get("PGUSER"), env.get("PGPASSWORD"));
    }

    public static void main(String[] arguments) throws SQLException {
        try (Connection db = connect();
             PreparedStatement insert = db.prepareStatement("INSERT INTO items VALUES (?, ?, ?)")) {
            float[] embedding = {1, 2, 0, 3, 0, 0, 0, 0};
            insert.setString(1, "hammer");
            insert.setInt(2, 1);
            insert.setObject(3, embedding);
            insert.execute();
            float[][] controls = {{1, 0, 0, 0, 0, 0, 0, 0}, {1, 0, 1, 0, 0, 0, 0, 0}};
            float[] target = {0, 0, 0, 1, 0, 0, 0, 0};
            search(db, embedding, controls, target).forEach(System.out::println);
        }
    }
}
